package minilm

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"

	"pinza/internal/disk"
	"pinza/internal/embed"
)

// A converted file is a header, a body that is mapped, and the table of words.
// The body is the weights and then the tokenizer. The table is four fifths of
// the file and is used a few rows at a time, so it is read instead: mapped, it
// would all become resident in the end.
const (
	magic      = "pinza-minilm-v1\n"
	headerSize = 64 // magic, the body's size and its checksum, padded to a cache line

	// A word's row is its bytes, their step, and a checksum of both.
	rowSumAt  = width + 4
	rowSize   = rowSumAt + 4
	tableSize = wordCount * rowSize
)

var order = binary.LittleEndian

// A file is a converted model, open.
type file struct {
	*os.File
	bodySize int64
	bodySum  uint32
}

func header(bodySize int64, bodySum uint32) []byte {
	h := order.AppendUint32(order.AppendUint32([]byte(magic), uint32(bodySize)), bodySum)
	return append(h, make([]byte, headerSize-len(h))...)
}

// openFile opens a converted model, and checks all of it but the table of words.
func openFile(path string) (*file, error) {
	opened, err := os.OpenFile(path, disk.ReadFlags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, embed.ErrMissing
	}
	if err != nil {
		return nil, err
	}
	f := &file{File: opened}
	if !f.readHeader() || !f.bodyIsSound() {
		return nil, errors.Join(f.damaged(), f.Close())
	}
	return f, nil
}

func (f *file) readHeader() (sound bool) {
	var h [headerSize]byte
	_, readErr := f.ReadAt(h[:], 0)
	f.bodySize = int64(order.Uint32(h[len(magic):]))
	f.bodySum = order.Uint32(h[len(magic)+4:])
	info, err := f.Stat()
	return readErr == nil && err == nil && string(h[:len(magic)]) == magic &&
		f.bodySize > 0 && info.Size() == f.tableAt()+tableSize
}

func (f *file) bodyIsSound() bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(f, headerSize, f.bodySize))
	return err == nil && sum.Sum32() == f.bodySum
}

func (f *file) tableIsSound() bool {
	table := bufio.NewReaderSize(io.NewSectionReader(f, f.tableAt(), tableSize), 1<<16)
	row := make([]byte, rowSize)
	for range wordCount {
		if _, err := io.ReadFull(table, row); err != nil || !rowIsSound(row) {
			return false
		}
	}
	return true
}

func rowIsSound(row []byte) bool {
	return crc32.ChecksumIEEE(row[:rowSumAt]) == order.Uint32(row[rowSumAt:])
}

func (f *file) tableAt() int64 { return headerSize + f.bodySize }

func (f *file) damaged() error {
	return fmt.Errorf("%s is damaged; `pinza models pull` replaces it", f.Name())
}

// mapBody maps the file up to the end of its body.
func (f *file) mapBody() ([]byte, error) {
	mapped, err := syscall.Mmap(int(f.Fd()), 0, int(f.tableAt()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", f.Name(), err)
	}
	return mapped, nil
}

// unchanged reports whether the file is still at its path, and whole. Reading
// the mapping of one that was cut short would end the process.
func (f *file) unchanged() bool {
	open, openErr := f.Stat()
	named, err := os.Stat(f.Name())
	return openErr == nil && err == nil && os.SameFile(open, named) && open.Size() == f.tableAt()+tableSize
}

// readWord sets dst to the embedding of a token.
func (f *file) readWord(dst []float32, id int32, row *[rowSize]byte) error {
	if _, err := f.ReadAt(row[:], f.tableAt()+int64(id)*rowSize); err != nil || !rowIsSound(row[:]) {
		return f.damaged()
	}
	step := math.Float32frombits(order.Uint32(row[width:]))
	for i, b := range row[:width] {
		dst[i] = float32(int8(b)) * step
	}
	return nil
}
