package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

const maxPhotoBytes = 10_000_000

// sendFile sends an image as a photo. Anything else, and an image that
// Telegram will not take as one, goes as a document.
func (b *Bot) sendFile(ctx context.Context, r request, f chat.Attachment, result any) error {
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return channel.Permanent(err)
	}
	name := cmp.Or(f.Name, filepath.Base(f.Path))
	if len(data) <= maxPhotoBytes && (f.MIME == "image/jpeg" || f.MIME == "image/png" || f.MIME == "image/webp") {
		if err := b.upload(ctx, "sendPhoto", r, "photo", name, data, result); !refusal(err).says("photo", "image") {
			return err
		}
	}
	return b.upload(ctx, "sendDocument", r, "document", name, data, result)
}

func (b *Bot) upload(ctx context.Context, method string, r request, field, name string, data []byte, result any) error {
	// None of this can fail: it is our own struct, and a buffer.
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(r)
	_ = json.Unmarshal(encoded, &fields)
	var head bytes.Buffer
	form := multipart.NewWriter(&head)
	for key, raw := range fields {
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // text goes without its quotes
		_ = form.WriteField(key, value)
	}
	head.Grow(len(data) + 1024)
	part, _ := form.CreateFormFile(field, name)
	_, _ = part.Write(data)
	_ = form.Close()

	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	return b.post(ctx, method, form.FormDataContentType(), &head, result)
}

// Download implements channel.Channel.
func (b *Bot) Download(ctx context.Context, remote chat.RemoteFile, limit int64) ([]byte, error) {
	var f file
	err := b.call(ctx, "getFile", map[string]string{"file_id": remote.Ref}, &f)
	if f.Size > limit || refusal(err).says("too big") {
		return nil, channel.ErrTooBig
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	resp, err := b.do(ctx, http.MethodGet, "/file/bot"+b.token+"/"+f.Path, "", nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, &channel.Error{Err: fmt.Errorf("Telegram answered %s for the file", resp.Status), Permanent: resp.StatusCode == http.StatusNotFound}
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, channel.ErrTooBig
	}
	return data, err
}
