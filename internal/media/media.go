// Package media keeps the files that come with messages, so that a transcript
// holds a path and not megabytes.
package media

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/text"
)

// Limits on the images of one message.
const (
	MaxImageBytes = 10 << 20
	MaxImages     = 8
)

// ErrNotImage refuses data in no format that models read.
var ErrNotImage = errors.New("it is not a PNG, JPEG, GIF or WebP image")

// IsImage reports whether a MIME type is one that models read as an image.
func IsImage(mime string) bool {
	return mime == "image/png" || mime == "image/jpeg" || mime == "image/gif" || mime == "image/webp"
}

// A Folder stores each file once, under the hash of its content.
type Folder string

// SaveImage stores an image durably. Its type comes from its content, whatever
// its sender claimed.
func (f Folder) SaveImage(data []byte) (chat.Attachment, error) {
	mime := http.DetectContentType(data)
	switch {
	case !IsImage(mime):
		return chat.Attachment{}, ErrNotImage
	case len(data) > MaxImageBytes:
		return chat.Attachment{}, fmt.Errorf("the image has %d bytes; the limit is %d", len(data), MaxImageBytes)
	}
	sum := sha256.Sum256(data)
	image := chat.Attachment{MIME: mime, Path: filepath.Join(string(f), fmt.Sprintf("%x.%s", sum[:16], strings.TrimPrefix(mime, "image/")))}
	if renew(image.Path) {
		return image, nil
	}
	return image, disk.Write(image.Path, data, 0o600)
}

// SaveImages stores the images of one message.
func (f Folder) SaveImages(images [][]byte) ([]chat.Attachment, error) {
	if len(images) > MaxImages {
		return nil, fmt.Errorf("the message has %d images; the limit is %d", len(images), MaxImages)
	}
	var saved []chat.Attachment
	for i, data := range images {
		image, err := f.SaveImage(data)
		if err != nil {
			return nil, fmt.Errorf("image %d: %w", i+1, err)
		}
		saved = append(saved, image)
	}
	return saved, nil
}

// Inbound returns the folder of the documents that people sent to an agent.
func (f Folder) Inbound(agent string) Folder {
	return Folder(filepath.Join(string(f), "inbound", agent))
}

// Made returns the folder of what Pinza itself made to be sent, such as a chart.
// A file there is named by its content, so knowing the name is the right to have it.
func (f Folder) Made() Folder { return Folder(filepath.Join(string(f), "made")) }

// SaveFile stores any file durably, under a harmless form of its name.
func (f Folder) SaveFile(name string, data []byte) (chat.Attachment, error) {
	sum := sha256.Sum256(data)
	file := chat.Attachment{Name: text.Tail(text.Line(text.Printable(filepath.Base("/"+name)), 1000), 120)}
	if file.Name == "/" {
		file.Name = "file"
	}
	file.MIME, _, _ = strings.Cut(http.DetectContentType(data), ";")
	if known, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(name)), ";"); known != "" && !strings.HasPrefix(known, "image/") && !strings.HasPrefix(file.MIME, "image/") {
		file.MIME = known
	}
	harmless := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' {
			return r
		}
		return '_'
	}, text.Tail(file.Name, 48))
	file.Path = filepath.Join(string(f), fmt.Sprintf("%x-%s", sum[:8], harmless))
	if renew(file.Path) {
		return file, nil
	}
	return file, disk.Write(file.Path, data, 0o600)
}

// renew reports whether a file is stored already, and starts its retention afresh if so.
func renew(path string) bool { return os.Chtimes(path, time.Time{}, time.Now()) == nil }
