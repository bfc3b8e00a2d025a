package minilm

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strings"

	"pinza/internal/embed/minilm/kernel"
	"pinza/internal/embed/minilm/unigram"
)

const (
	wordsName     = "embeddings.word_embeddings.weight"
	positionsName = "embeddings.position_embeddings.weight"
	typesName     = "embeddings.token_type_embeddings.weight"
)

// convert writes the published model, whose digests are known to be right, in
// the form that is run. It holds one tensor at a time.
func convert(ctx context.Context, dst *os.File, weightsPath, tokenizerPath string) error {
	tokenizer, err := os.ReadFile(tokenizerPath)
	if err == nil {
		tokenizer, err = unigram.Compile(tokenizer)
	}
	if err != nil {
		return err
	}
	src, err := os.Open(weightsPath)
	if err != nil {
		return err
	}
	defer src.Close()

	// The buffer keeps the first error of a write for Flush to return.
	buffer := bufio.NewWriterSize(io.NewOffsetWriter(dst, headerSize), 1<<20)
	sum := crc32.NewIEEE()
	c := &converter{src: src, body: io.MultiWriter(buffer, sum), kernels: kernel.Available()[0]}
	c.readIndex()
	readWeights(c)
	c.write(tokenizer)
	c.writeWords(ctx, buffer)
	if err := cmp.Or(c.err, buffer.Flush()); err != nil {
		return err
	}
	_, err = dst.WriteAt(header(c.bodySize, sum.Sum32()), 0)
	return err
}

// A converter is a tensorSource that reads a safetensors file, and writes out
// each tensor that it is asked for. It keeps its first error.
type converter struct {
	src     *os.File
	dataAt  int64
	tensors map[string]struct {
		Offsets [2]int64 `json:"data_offsets"`
	}
	kernels  kernel.Set
	body     io.Writer
	bodySize int64
	err      error
}

func (c *converter) readIndex() {
	var size [8]byte
	if _, c.err = c.src.ReadAt(size[:], 0); c.err == nil {
		n := int64(order.Uint64(size[:]))
		c.dataAt = 8 + n
		c.err = json.NewDecoder(io.NewSectionReader(c.src, 8, n)).Decode(&c.tensors)
	}
}

// read fills dst from a tensor, after skipping some of its numbers.
func (c *converter) read(dst []float32, name string, skip int) []float32 {
	span := c.tensors[name].Offsets
	switch start := span[0] + 4*int64(skip); {
	case c.err != nil:
	case start+4*int64(len(dst)) > span[1]:
		c.err = fmt.Errorf("%s lacks the tensor %s", c.src.Name(), name)
	default:
		_, c.err = c.src.ReadAt(bytesOf(dst), c.dataAt+start)
	}
	return dst
}

func (c *converter) write(data []byte) {
	_, err := c.body.Write(data)
	c.bodySize, c.err = c.bodySize+int64(len(data)), cmp.Or(c.err, err)
}

func (c *converter) floats(name string, n int) []float32 {
	x := c.read(make([]float32, n), name, 0)
	if name == positionsName { // every token is of the first type
		firstType := c.read(make([]float32, width), typesName, 0)
		for i := range x {
			x[i] += firstType[i%width]
		}
	}
	c.write(bytesOf(x))
	return nil
}

func (c *converter) matrix(name string, in, out int) kernel.Matrix {
	weights := c.read(make([]float32, in*out), name+".weight", 0)
	biases := c.read(make([]float32, out), name+".bias", 0)
	if strings.HasSuffix(name, ".query") { // attention's scale, applied once and for all
		for _, x := range [][]float32{weights, biases} {
			for i := range x {
				x[i] /= float32(math.Sqrt(headWidth))
			}
		}
	}
	c.write(c.kernels.Pack(weights, biases).Panels)
	return kernel.Matrix{}
}

func (c *converter) writeWords(ctx context.Context, w io.Writer) {
	const atOnce = 1024
	words, row := make([]float32, atOnce*width), make([]byte, rowSize)
	for first := 0; first < wordCount && c.err == nil; first += atOnce {
		n := min(atOnce, wordCount-first)
		c.read(words[:n*width], wordsName, first*width)
		for i := range n {
			step := c.kernels.Quantize(row, words[i*width:][:width])
			order.PutUint32(row[width:], math.Float32bits(step))
			order.PutUint32(row[rowSumAt:], crc32.ChecksumIEEE(row[:rowSumAt]))
			_, _ = w.Write(row)
		}
		c.err = cmp.Or(c.err, context.Cause(ctx))
	}
}
