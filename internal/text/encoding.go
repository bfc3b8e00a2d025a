// Package text handles human text in any language: decoding files as editors
// save them, cutting on character boundaries, folding and counting.
package text

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// An Encoding is how a file was saved. The zero value is plain UTF-8.
type Encoding struct {
	mark    string
	charset encoding.Encoding
}

// Decode returns a file's characters, and the encoding that restores its bytes.
func Decode(data []byte) (string, Encoding) {
	enc := detect(data)
	data = data[len(enc.mark):]
	if enc.charset != nil {
		// These decoders replace what they cannot read; they do not fail.
		data, _ = enc.charset.NewDecoder().Bytes(data)
	}
	return string(data), enc
}

// Encode saves s as the decoded file was saved, or as UTF-8 if that encoding
// lacks one of its characters.
func (e Encoding) Encode(s string) []byte {
	if e.charset == nil {
		return []byte(e.mark + s)
	}
	encoded, err := e.charset.NewEncoder().String(s)
	if err != nil {
		return []byte(s)
	}
	return []byte(e.mark + encoded)
}

// Clean returns a file's text with every trace of its editor removed: UTF-8,
// no byte-order mark, \n line ends and composed accents.
func Clean(data []byte) string {
	s, _ := Decode(data)
	return Compose(UnixLines(strings.TrimLeft(s, "\ufeff")))
}

// UnixLines turns every kind of line end into \n.
func UnixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Compose joins letters with their accents, as most systems but macOS store them.
func Compose(s string) string { return norm.NFC.String(s) }

func detect(data []byte) Encoding {
	little := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return Encoding{mark: "\xef\xbb\xbf"}
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return Encoding{"\xff\xfe", little}
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return Encoding{"\xfe\xff", big}
	case len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return Encoding{charset: little}
	case len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return Encoding{charset: big}
	case utf8.Valid(data) || mostlyUTF8(data):
		return Encoding{}
	case looksChinese(data):
		return Encoding{charset: simplifiedchinese.GB18030}
	}
	return Encoding{charset: charmap.Windows1252}
}

// mostlyUTF8 tells UTF-8 with a damaged byte or two from an older encoding.
func mostlyUTF8(data []byte) bool {
	var good, bad int
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		data = data[size:]
	}
	return good > 4*bad
}

// looksChinese tells GBK, whose high bytes come in long runs, from Western
// text, where an accented letter stands among plain ones.
func looksChinese(data []byte) bool {
	var high, inLongRuns, run int
	for i := 0; i <= len(data); i++ {
		if i < len(data) && data[i] >= 0x80 {
			high++
			run++
			continue
		}
		if run >= 4 {
			inLongRuns += run
		}
		run = 0
	}
	return 2*inLongRuns > high
}
