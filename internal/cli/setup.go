package cli

import (
	"context"
	"os"
	"slices"
	"strconv"

	"pinza/internal/gateway"
	"pinza/internal/model"
)

// askForModel is the first run on a machine where no model could be found.
func (a *app) askForModel(ctx context.Context, e *editor) (string, error) {
	hosted := slices.DeleteFunc(model.Presets(os.Getenv), func(p model.Preset) bool { return p.KeyVars == nil })
	printf("Pinza found no model on this machine. Type the address of an Ollama or")
	printf("OpenAI-compatible server, or the number of a provider that you have a key for:\n")
	for i, p := range hosted {
		printf("  %d  %s", i+1, p.Name)
	}
	printf("\nOr start Ollama or llama.cpp now, and press Enter.")
	for {
		answer, err := ask(ctx, e.Prompt, "Address or number: ")
		if err != nil {
			return "", model.ErrNoModel
		}
		req := gateway.FindModelRequest{Agent: a.agent, Address: answer}
		if n, _ := strconv.Atoi(answer); 1 <= n && n <= len(hosted) {
			req.Address, err = "", a.askForKey(ctx, e, hosted[n-1].KeyVars[0])
		}
		var ref string
		if err == nil {
			ref, err = call(ctx, a, gateway.FindModel, req, nil)
		}
		switch {
		case ref != "":
			return ref, nil
		case err != nil:
			warnf("%v", err)
		default:
			warnf("Still no model. With Ollama, `ollama pull` downloads one.")
		}
	}
}

func (a *app) askForKey(ctx context.Context, e *editor, name string) error {
	key, err := ask(ctx, e.PasswordPrompt, "Key (not shown; saved in "+a.state.Path(".env")+"): ")
	if err != nil {
		return err
	}
	return a.state.SaveKey(name, key)
}
