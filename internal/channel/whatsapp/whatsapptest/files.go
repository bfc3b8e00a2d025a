package whatsapptest

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/util/cbcutil"
	"go.mau.fi/whatsmeow/util/hkdfutil"
)

const macLength = 10

func (s *Server) keep(encrypted []byte) (path string) {
	path = fmt.Sprintf("/files/%x", sha256.Sum256(encrypted))
	s.locked(func() { s.files[path] = encrypted })
	return path + "?v=1"
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, `{"direct_path": %q}`, s.keep(data))
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	s.locked(func() { data = s.files[r.URL.Path] })
	if data == nil {
		w.WriteHeader(http.StatusGone)
	}
	_, _ = w.Write(data)
}

func fileKeys(key []byte, kind whatsmeow.MediaType) (iv, cipherKey, macKey []byte) {
	all := hkdfutil.SHA256(key, nil, []byte(kind), 80)
	return all[:16], all[16:48], all[48:]
}

// File uploads data and returns a message with it: a document, or an image if it has no name.
func (s *Server) File(name, caption string, data []byte) *waE2E.Message {
	kind, hash := whatsmeow.MediaDocument, sha256.Sum256(data)
	if name == "" {
		kind = whatsmeow.MediaImage
	}
	key, size, mime := hash[:], uint64(len(data)), http.DetectContentType(data)
	iv, cipherKey, macKey := fileKeys(key, kind)
	encrypted, err := cbcutil.Encrypt(cipherKey, iv, data[:len(data):len(data)])
	check(s.t, err)
	mac := hmac.New(sha256.New, macKey)
	mac.Write(iv)
	mac.Write(encrypted)
	encrypted = append(encrypted, mac.Sum(nil)[:macLength]...)
	path, encryptedHash := s.keep(encrypted), sha256.Sum256(encrypted)
	if name == "" {
		return &waE2E.Message{ImageMessage: &waE2E.ImageMessage{
			Caption: &caption, Mimetype: &mime, DirectPath: &path, MediaKey: key, FileSHA256: hash[:], FileEncSHA256: encryptedHash[:], FileLength: &size}}
	}
	return &waE2E.Message{DocumentMessage: &waE2E.DocumentMessage{FileName: &name,
		Caption: &caption, Mimetype: &mime, DirectPath: &path, MediaKey: key, FileSHA256: hash[:], FileEncSHA256: encryptedHash[:], FileLength: &size}}
}

// FileOf returns the content of the file in a message, or nil.
func (s *Server) FileOf(m *waE2E.Message) []byte {
	var file whatsmeow.DownloadableMessage = m.GetDocumentMessage()
	if m.GetImageMessage() != nil {
		file = m.GetImageMessage()
	}
	var encrypted []byte
	s.locked(func() { encrypted = append(encrypted, s.files[fmt.Sprintf("/files/%x", file.GetFileEncSHA256())]...) })
	if encrypted == nil {
		return nil
	}
	iv, cipherKey, _ := fileKeys(file.GetMediaKey(), whatsmeow.GetMediaType(file))
	data, err := cbcutil.Decrypt(cipherKey, iv, encrypted[:len(encrypted)-macLength])
	check(s.t, err)
	return data
}
