// Package channel is what Pinza asks of a messaging service. Each service is a
// package below it, which only translates: who may write is decided in access,
// and order, pace and retries are the courier's.
package channel

import (
	"context"
	"time"

	"pinza/internal/chat"
	"pinza/internal/markup"
)

// A Channel is one account on one service. Making one contacts nothing, and
// its methods may be called at the same time.
type Channel interface {
	Traits() Traits
	// Run gives sink what arrives, until ctx ends. After an error it is run
	// again, with backoff and for ever, unless the error is permanent.
	Run(ctx context.Context, sink Sink) error
	// Target turns an address as people type it into the chat and thread that
	// an Incoming from there would have. It asks the service nothing.
	Target(typed string) (chat, thread string, err error)
	IsGroup(chat string) bool
	// Send returns the message's id once the service has accepted it. It first
	// finds out where the chat is now, if chats can move.
	Send(ctx context.Context, out Outgoing) (id string, err error)
	// Typing shows that an answer is on its way, for at least five seconds.
	Typing(ctx context.Context, to chat.Address) error
	// Download returns a file of at most limit bytes, or else ErrTooBig.
	Download(ctx context.Context, file chat.RemoteFile, limit int64) ([]byte, error)
}

// An Editor is a Channel that can change what it sent, and so stream a reply.
type Editor interface {
	// Edit succeeds also if the message has that text already.
	Edit(ctx context.Context, id string, out Outgoing) error
	Delete(ctx context.Context, to chat.Address, id string) error
}

// A Menu is a Channel that can show people the commands.
type Menu interface {
	SetCommands(ctx context.Context, commands []Command) error
}

// A Personal is a Channel whose account may be a person's own.
type Personal interface {
	// OwnChat returns the chat in which they write to themselves, or "".
	OwnChat() string
}

// A Command is an entry of a Menu. Its name has no slash.
type Command struct{ Name, Description string }

// Traits are the fixed facts of a service.
type Traits struct {
	Markup markup.Dialect
	// MaxText and MaxCaption are in UTF-16 units, markup included.
	MaxText, MaxCaption int
	MaxFileBytes        int64 // of one that is sent
	// Connected means that Send works only while Run does. Other channels are
	// not run by a command that only sends.
	Connected bool
	// Raw means that a letter's text is sent whole and as it is.
	Raw bool
}

// A Sink takes what a running channel has to tell.
type Sink interface {
	// Receive stores messages in one commit. Only once it returns nil may the
	// service be told that they arrived. A repeated message is harmless.
	Receive(batch ...Incoming) error
	// Report says how the connection is: after every sign of life, and on
	// trouble. The detail is for the owner, and names the next step.
	Report(state State, detail string)
}

// A State is how well an account works.
type State string

// The states of an account.
const (
	Starting State = "starting"
	Up       State = "up"
	Degraded State = "degraded" // it may recover by itself
	Down     State = "down"     // it needs the owner
)

// An Incoming is a message as a service delivered it. A channel drops the
// echoes of its own sends, and delivers the rest.
type Incoming struct {
	// Key is the same if the message is delivered again, and is never that of
	// another message in the chat. Empty is Post.ID.
	Key          string
	Chat, Thread string
	Group        bool
	Sender       Sender
	Time         time.Time
	Text         string // without a leading mention of this account
	chat.Post

	// Mentioned means that it names this account, or replies to it.
	Mentioned bool
	// ForOther means that it is a command for another bot.
	ForOther bool
	// Personal means that the account is a person's own, so those who write to
	// it do not mean Pinza: a stranger is sent nothing, not even a pairing code.
	Personal bool
	// Note is added to the reason if the sender is refused, to say what the
	// channel could not find out about them.
	Note string
	// Skip, if set, is why the message is only recorded and never answered.
	Skip string
}

// A Sender is who wrote an Incoming.
type Sender struct {
	// ID is as an allowlist has it: "123456" or "+5215512345678".
	ID   string
	Name string
	// Aliases are other ids of the same person that an allowlist may hold.
	Aliases []string
	Bot     bool
	// Self is the person whose account this is, who is an owner.
	Self bool
}

// An Outgoing is one message that fits the channel's Traits.
type Outgoing struct {
	To chat.Address
	// Key is the same on every attempt at this message, across restarts, and
	// differs from all others. A service that can refuse duplicates is given it.
	Key string
	// Text is in the channel's markup, and Plain is the same with none, for when
	// that is rejected. With a file they are its caption, and may be empty.
	Text, Plain string
	File        chat.Attachment // none if Path is empty
	ReplyTo     Original
	Buttons     []chat.Button // a service that has none leaves them out
}

// An Original is the message that an Outgoing replies to.
type Original = chat.Original
