package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// sentence is made-up words, as unevenly frequent as real ones.
func sentence(topic int64) string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(uint64(topic), 2)), 1.1, 20, 30_000)
	var text strings.Builder
	for range 10 {
		for n := ranks.Uint64() + 70; n > 0; n /= 70 {
			text.WriteByte("bdfgklmnprstvz"[n%14])
			text.WriteByte("aeiou"[n/14%5])
		}
		text.WriteByte(' ')
	}
	return text.String()
}

// pastTopics is how many memories a run starts with. What is said during it
// becomes memories too, but those are not recalled unasked for an hour.
const pastTopics = 5000

// past is a file for `memory import`.
func past() []byte {
	var lines bytes.Buffer
	for topic := range int64(pastTopics) {
		fmt.Fprintf(&lines, `{"id":"past%d","time":%q,"speaker":"Ana","text":%q}`+"\n",
			topic, time.Now().Add(-time.Duration(topic+100)*time.Minute).Format(time.RFC3339), sentence(topic))
	}
	return lines.Bytes()
}

// message is about a topic of the past in one turn of five, and else about a new one.
func message(id int64) string {
	topic := pastTopics + id
	if id%5 == 0 {
		topic = id / 5 % pastTopics
	}
	return fmt.Sprintf("%sturn%d", sentence(topic), id)
}

func answerTo(id int64) string { return fmt.Sprintf("That is the answer to number %d.", id) }
