package courier

import (
	"fmt"

	"pinza/internal/channel"
	"pinza/internal/chat"
)

// A Spec describes one account.
type Spec struct {
	Address chat.Address // with no chat
	Options
	// Identity changes whenever the account must be opened again.
	Identity string
	Open     func() (channel.Channel, error)
	// SendOnly accounts are never run, and have no health.
	SendOnly bool
}

// Options are how an account sends and fetches, in any channel's block.
type Options struct {
	RateLimit RateLimit `key:"rateLimit"`
	Streaming Streaming `key:"streaming"`
	MaxText   int       `key:"textChunkLimit" min:"100"`        // 0: what the channel takes
	MaxMB     float64   `key:"mediaMaxMb" min:"0.01" max:"100"` // of a file that comes in; 0: 20
}

// Streaming is whether a reply is shown while it is written: a block with a
// mode, or the mode alone. Every mode but off streams.
type Streaming struct {
	Mode string `key:"mode" enum:"off,partial,block,progress"`
}

// UnmarshalText takes the mode alone, or true or false.
func (s *Streaming) UnmarshalText(text []byte) error {
	switch mode := string(text); mode {
	case "off", "false":
		s.Mode = "off"
	case "partial", "block", "progress", "true":
		s.Mode = "partial"
	default:
		return fmt.Errorf("%q is not one of off, partial, block, progress", mode)
	}
	return nil
}

// A RateLimit bounds an account's sends. What is unset is Telegram's published
// limit, and 0 is none.
type RateLimit struct {
	PerChat  *int `key:"perChatPerSecond" min:"0" max:"10000"`
	PerGroup *int `key:"perGroupPerMinute" min:"0" max:"10000"`
	Overall  *int `key:"perSecond" min:"0" max:"10000"`
}

// UnmarshalText takes false, which lifts every limit, and true.
func (r *RateLimit) UnmarshalText(text []byte) error {
	switch string(text) {
	case "false", "off":
		*r = RateLimit{new(0), new(0), new(0)}
	case "true", "on":
		*r = RateLimit{}
	default:
		return fmt.Errorf("%q is not true, false or a block with perChatPerSecond, perGroupPerMinute and perSecond", text)
	}
	return nil
}
