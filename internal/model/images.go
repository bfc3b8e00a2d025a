package model

import (
	"encoding/base64"

	"pinza/internal/chat"
	"pinza/internal/disk"
	"pinza/internal/media"
)

// An Image is an attachment ready for the wire.
type Image struct{ MIME, Base64 string }

// Content returns an entry's text and images. An image whose file is gone
// becomes a note, so that it cannot block the session.
func Content(e chat.Entry) (text string, images []Image) {
	text = e.Text
	for _, attachment := range e.Images {
		data, err := disk.Read(attachment.Path, media.MaxImageBytes)
		if err != nil {
			text += "\n[An image was attached, and is no longer available.]"
			continue
		}
		images = append(images, Image{attachment.MIME, base64.StdEncoding.EncodeToString(data)})
	}
	return text, images
}
