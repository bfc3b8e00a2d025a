// Command encoder is Pinza's side of compare.py. It reads one request a line,
// embeds its texts, and answers with the seconds that this took.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"pinza/internal/embed/minilm"
	"pinza/internal/embed/minilm/kernel"
)

func main() {
	encoders, names := map[string]*minilm.Encoder{}, []string{}
	for _, set := range kernel.Available() {
		encoders[set.Name], names = &minilm.Encoder{Kernels: &set}, append(names, set.Name)
	}
	_ = json.NewEncoder(os.Stdout).Encode(names)
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var request struct {
			Kernels string
			Texts   []string
		}
		if err := requests.Decode(&request); err != nil {
			log.Fatal(err)
		}
		start := time.Now()
		if _, err := encoders[request.Kernels].Embed(context.Background(), request.Texts); err != nil {
			log.Fatal(err)
		}
		fmt.Println(time.Since(start).Seconds())
	}
}
