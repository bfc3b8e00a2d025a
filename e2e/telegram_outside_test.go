package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pinza/internal/model/modeltest"
)

func TestAConversationThroughTelegramTestAPI(t *testing.T) {
	script := exec.CommandContext(t.Context(), "node", "testdata/telegram_conversation.js", need(t, "PINZA_TEST_TELEGRAM_API", "npm's telegram-test-api"))
	h := newChatHome(t, "")
	h.model.Script(func(r modeltest.Request) modeltest.Reply { return modeltest.Say("re **" + lastWord(r.Last()) + "**") })
	pipe, err := script.StdoutPipe()
	must(t, err)
	script.Stderr = os.Stderr
	must(t, script.Start())
	output := bufio.NewReader(pipe)
	address, err := output.ReadString('\n')
	must(t, err)
	h.reconfigure(fmt.Sprintf(`apiRoot: %q, botToken: "1:token", groups: {"*": {}}`, strings.TrimSpace(address)))
	h.gateway()

	heard, _ := io.ReadAll(output)
	must(t, script.Wait())
	has(t, string(heard), "111 HTML: re <b>hello</b>", "Role: owner", "333 HTML: I do not know you yet", "-1001 HTML: re <b>question</b>")
	equal(t, h.model.Latest().Has("chatter"), true)
}
