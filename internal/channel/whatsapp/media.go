package whatsapp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // for the size of a photo
	_ "image/png"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

const (
	maxPhotoBytes = 16 << 20 // a bigger one goes as a document
	// encryptionOverhead is a block of padding and a MAC.
	encryptionOverhead = 16 + 10
)

// A ref is all that it takes to download a file. It is stored in the inbox.
type ref struct {
	Type      whatsmeow.MediaType `json:"type"`
	Path      string              `json:"path"`
	Key       []byte              `json:"key"`
	Hash      []byte              `json:"hash"`
	Encrypted []byte              `json:"encrypted"` // the hash of the encrypted file
}

type fileMessage interface {
	whatsmeow.DownloadableMessage
	GetMimetype() string
	GetFileLength() uint64
	GetContextInfo() *waE2E.ContextInfo
}

func withFile(m fileMessage, caption, name string) content {
	encoded, _ := json.Marshal(ref{whatsmeow.GetMediaType(m), m.GetDirectPath(), m.GetMediaKey(), m.GetFileSHA256(), m.GetFileEncSHA256()})
	return content{caption, &chat.RemoteFile{Ref: string(encoded), Name: name, MIME: m.GetMimetype(), Size: int64(min(m.GetFileLength(), 1<<62))}, m.GetContextInfo()}
}

// Download implements channel.Channel. It waits for a connection, since a turn
// that a restart resumes begins before there is one.
func (a *Account) Download(ctx context.Context, file chat.RemoteFile, limit int64) ([]byte, error) {
	var r ref
	if err := json.Unmarshal([]byte(file.Ref), &r); err != nil {
		return nil, channel.Permanent(fmt.Errorf("not a WhatsApp file: %w", err))
	}
	if file.Size > limit {
		return nil, channel.ErrTooBig
	}
	s, err := a.connected(ctx, time.Minute)
	if err != nil {
		return nil, err
	}
	data, err := s.client.DownloadMediaWithPath(withBodyLimit(ctx, limit+encryptionOverhead), r.Path, r.Encrypted, r.Hash, r.Key, r.Type, "", false)
	if errors.As(err, new(*http.MaxBytesError)) || int64(len(data)) > limit {
		return nil, channel.ErrTooBig
	}
	return data, classify(err)
}

// upload returns the message that carries a file.
func (s *session) upload(ctx context.Context, file chat.Attachment, caption string, info *waE2E.ContextInfo) (*waE2E.Message, error) {
	data, err := os.ReadFile(file.Path)
	if err != nil {
		return nil, channel.Permanent(err)
	}
	kind := whatsmeow.MediaDocument
	photo, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && (format == "jpeg" || format == "png") && len(data) <= maxPhotoBytes {
		kind = whatsmeow.MediaImage
	}
	up, err := s.client.Upload(ctx, data, kind)
	if err != nil {
		return nil, err
	}
	if kind == whatsmeow.MediaImage {
		return &waE2E.Message{ImageMessage: &waE2E.ImageMessage{
			URL: &up.URL, DirectPath: &up.DirectPath, MediaKey: up.MediaKey, FileEncSHA256: up.FileEncSHA256, FileSHA256: up.FileSHA256, FileLength: &up.FileLength,
			Mimetype: new("image/" + format), Width: new(uint32(photo.Width)), Height: new(uint32(photo.Height)), Caption: &caption, ContextInfo: info,
		}}, nil
	}
	name := cmp.Or(file.Name, filepath.Base(file.Path))
	return &waE2E.Message{DocumentMessage: &waE2E.DocumentMessage{
		URL: &up.URL, DirectPath: &up.DirectPath, MediaKey: up.MediaKey, FileEncSHA256: up.FileEncSHA256, FileSHA256: up.FileSHA256, FileLength: &up.FileLength,
		Mimetype: new(cmp.Or(file.MIME, http.DetectContentType(data))), FileName: &name, Title: &name, Caption: &caption, ContextInfo: info,
	}}, nil
}
