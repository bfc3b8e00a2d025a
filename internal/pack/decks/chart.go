package decks

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"pinza/internal/lang"
	"pinza/internal/pack"
	"pinza/internal/text"
)

// The chart is upright and its type large, for a phone.
const (
	width      = 1000
	margin     = 36
	rowHeight  = 46
	headHeight = 116
	barStart   = 430
	barRoom    = 330
)

var (
	ink, faint = color.RGBA{0x1f, 0x29, 0x37, 0xff}, color.RGBA{0x66, 0x6e, 0x7c, 0xff}
	rose, fell = color.RGBA{0x15, 0x80, 0x3d, 0xff}, color.RGBA{0xb9, 0x1c, 0x1c, 0xff}
	barColours = map[string]color.RGBA{standard: {0x25, 0x63, 0xeb, 0xff}, japan: {0xea, 0x76, 0x1c, 0xff}}

	legend      = lang.Phrase{EN: "Share, and its change in points from the 30 days before", ES: "Porcentaje, y su cambio en puntos frente a los 30 días anteriores"}
	partialMark = lang.Phrase{EN: " · partial data", ES: " · datos parciales"}
)

type canvas struct {
	*image.RGBA
	large, normal font.Face
}

// draw returns a PNG with a panel of bars for each format, on one scale.
func (s summary) draw(call *pack.Call) ([]byte, error) {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	height, most := headHeight+margin, 0.0
	for _, f := range s.Formats {
		if len(f.Decks) > 0 {
			height, most = height+headHeight+len(f.Decks)*rowHeight, max(most, f.Decks[0].Share)
		}
	}
	c := canvas{RGBA: image.NewRGBA(image.Rect(0, 0, width, height))}
	c.large, _ = opentype.NewFace(typeface, &opentype.FaceOptions{Size: 38, DPI: 72}) // it has no way to fail
	c.normal, _ = opentype.NewFace(typeface, &opentype.FaceOptions{Size: 26, DPI: 72})
	c.fill(c.Rect, color.White)
	c.write(c.large, ink, margin, 62, s.title(call))
	c.write(c.normal, faint, margin, 100, call.Say(legend))
	y := headHeight
	for _, f := range s.Formats {
		if len(f.Decks) > 0 {
			c.panel(call, f, y, most)
			y += headHeight + len(f.Decks)*rowHeight
		}
	}
	var out bytes.Buffer
	err = png.Encode(&out, c.RGBA)
	return out.Bytes(), err
}

func (c canvas) panel(call *pack.Call, f Figures, y int, most float64) {
	sample := f.sample(call)
	if f.Partial {
		sample += call.Say(partialMark)
	}
	c.write(c.large, barColours[f.Format], margin, y+58, call.Say(formatNames[f.Format]))
	c.write(c.normal, faint, margin, y+96, sample)
	for i, d := range f.Decks {
		top, end := y+headHeight+i*rowHeight, barStart+max(int(barRoom*d.Share/most), 2)
		c.write(c.normal, ink, margin, top+26, c.fit(d.Name, barStart-margin-12))
		c.fill(image.Rect(barStart, top, end, top+34), barColours[f.Format])
		c.write(c.normal, ink, end+10, top+26, fmt.Sprintf("%.1f%%", d.Share))
		trend, colour := d.trend(), faint
		if strings.HasPrefix(trend, "▲") {
			colour = rose
		} else if strings.HasPrefix(trend, "▼") {
			colour = fell
		}
		c.write(c.normal, colour, width-margin-font.MeasureString(c.normal, trend).Ceil(), top+26, trend)
	}
}

func (c canvas) fill(r image.Rectangle, colour color.Color) {
	draw.Draw(c.RGBA, r, image.NewUniform(colour), image.Point{}, draw.Src)
}

func (c canvas) write(face font.Face, colour color.Color, x, y int, s string) {
	(&font.Drawer{Dst: c.RGBA, Src: image.NewUniform(colour), Face: face, Dot: fixed.P(x, y)}).DrawString(s)
}

// fit shortens a name to a width.
func (c canvas) fit(name string, room int) string {
	for n := 60; ; n-- {
		if s := text.Line(name, n); font.MeasureString(c.normal, s).Ceil() <= room {
			return s
		}
	}
}
