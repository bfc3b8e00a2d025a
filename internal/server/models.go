package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type modelInfo struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func describe(id string) modelInfo { return modelInfo{ID: id, Object: "model", OwnedBy: "pinza"} }

func (a api) models(w http.ResponseWriter, _ *http.Request) {
	list := struct {
		Object string      `json:"object"`
		Data   []modelInfo `json:"data"`
	}{"list", []modelInfo{describe("pinza")}}
	for _, id := range a.AgentIDs() {
		list.Data = append(list.Data, describe("pinza/"+id))
	}
	respond(w, http.StatusOK, list)
}

func (a api) model(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("id")
	if agent, err := agentOf(name); err != nil || agent != "" && !slices.Contains(a.AgentIDs(), agent) {
		fail(w, unknownModel(name))
		return
	}
	respond(w, http.StatusOK, describe(name))
}

// agentOf returns the agent that a model name stands for; "" is the default one.
func agentOf(name string) (string, error) {
	product, agent, _ := strings.Cut(strings.Replace(name, ":", "/", 1), "/")
	switch {
	case name != "" && product != "pinza" && product != "openclaw" && product != "agent":
		return "", unknownModel(name)
	case agent == "default":
		return "", nil
	}
	return agent, nil
}

func unknownModel(name string) *apiError {
	return &apiError{http.StatusNotFound, "model_not_found", fmt.Sprintf("There is no model %.80q. Use pinza, or pinza/ID for one agent; /v1/models lists them.", name)}
}
