package whatsapptest

import (
	"encoding/binary"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3/driver"
	"go.mau.fi/libsignal/ecc"
	"go.mau.fi/libsignal/keys/identity"
	"go.mau.fi/libsignal/keys/prekey"
	"go.mau.fi/libsignal/util/optional"
	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waAdv"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/store/sqlstore"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
	"google.golang.org/protobuf/proto"
)

// A Person has a phone, which encrypts and decrypts with the library's own code.
type Person struct {
	Phone, LID types.JID

	name   string
	server *Server
	keys   *store.Device
	crypto *whatsmeow.DangerousInternalClient
}

// AddPerson adds someone with that number, given as digits.
func (s *Server) AddPerson(phone, name string) *Person {
	p := &Person{Phone: types.NewJID(phone, types.DefaultUserServer), LID: types.NewJID("99"+phone, types.HiddenUserServer), name: name, server: s}
	file := url.URL{Scheme: "file", Path: filepath.Join(s.t.TempDir(), "phone.db")} // a test's name may put a # in it
	db, err := driver.Open(file.String() + "?_pragma=foreign_keys(on)&_pragma=synchronous(off)&_pragma=busy_timeout(10000)")
	check(s.t, err)
	container := sqlstore.NewWithDB(db, "sqlite3", nil)
	s.t.Cleanup(func() { s.locked(func() { _ = container.Close() }) })
	p.keys = container.NewDevice()
	p.keys.ID, p.keys.LID = &p.Phone, p.LID
	p.keys.Account = &waAdv.ADVSignedDeviceIdentity{Details: []byte{0}, AccountSignature: make([]byte, 64), AccountSignatureKey: make([]byte, 32), DeviceSignature: make([]byte, 64)}
	check(s.t, errors.Join(container.Upgrade(s.t.Context()), p.keys.Save(s.t.Context())))
	p.crypto = whatsmeow.NewClient(p.keys, nil).DangerousInternals() //nolint:staticcheck // the only way to its encryption
	s.locked(func() { s.people = append(s.people, p) })
	return p
}

func (p *Person) listing() []node {
	return []node{
		{Tag: "contact", Attrs: attrs{"type": "in"}},
		{Tag: "devices", Content: []node{{Tag: "device-list", Content: []node{{Tag: "device", Attrs: attrs{"id": 0}}}}}},
	}
}

func (p *Person) bundle() []node {
	signed := p.keys.SignedPreKey
	return []node{
		{Tag: "registration", Content: binary.BigEndian.AppendUint32(nil, p.keys.RegistrationID)},
		{Tag: "identity", Content: p.keys.IdentityKey.Pub[:]},
		{Tag: "skey", Content: []node{{Tag: "id", Content: []byte{0, 0, 1}}, {Tag: "value", Content: signed.Pub[:]}, {Tag: "signature", Content: signed.Signature[:]}}},
	}
}

// Text returns a message of text alone.
func Text(s string) *waE2E.Message { return &waE2E.Message{Conversation: &s} }

// Write sends the account a DM, and returns its id. The owner's goes to their own chat.
func (p *Person) Write(m *waE2E.Message) string {
	return p.deliver(attrs{"from": p.LID, "sender_pn": p.Phone}, m)
}

// WriteInGroup is Write in the Group.
func (p *Person) WriteInGroup(m *waE2E.Message) string { return p.WriteIn(Group, m) }

// WriteIn is Write in any group.
func (p *Person) WriteIn(id string, m *waE2E.Message) string {
	group, _ := types.ParseJID(id)
	return p.deliver(attrs{"from": group, "participant": p.LID, "participant_pn": p.Phone, "addressing_mode": "lid"}, m)
}

// WriteTo has the owner write to a friend, which the linked device gets a copy of.
func (p *Person) WriteTo(friend *Person, m *waE2E.Message) string {
	return p.deliver(attrs{"from": p.LID, "recipient": friend.LID, "peer_recipient_pn": friend.Phone},
		&waE2E.Message{DeviceSentMessage: &waE2E.DeviceSentMessage{DestinationJID: new(friend.LID.String()), Message: m}})
}

func (p *Person) deliver(envelope attrs, m *waE2E.Message) string {
	s := p.server
	s.mu.Lock()
	defer s.mu.Unlock()
	to, id := s.linked(s.Owner.LID), s.newID()
	var bundle *prekey.Bundle
	if known, _ := p.keys.ContainsSession(s.t.Context(), to.SignalAddress()); !known {
		d := s.device
		bundle = prekey.NewBundle(binary.BigEndian.Uint32(d.ERegid), linkedDevice, optional.NewEmptyUint32(), 1, nil,
			ecc.NewDjbECPublicKey([32]byte(d.ESkeyVal)), [64]byte(d.ESkeySig), identity.NewKey(ecc.NewDjbECPublicKey([32]byte(d.EIdent))))
	}
	encrypted, _, err := p.crypto.EncryptMessageForDevice(s.t.Context(), encode(m), to, bundle, nil, nil)
	check(s.t, err)
	if err != nil {
		return id
	}
	envelope["id"] = id
	envelope["t"] = time.Now().Unix()
	envelope["notify"] = p.name
	envelope["type"] = "text"
	s.pending = append(s.pending, node{Tag: "message", Attrs: envelope, Content: []node{*encrypted}})
	s.current.send(s.pending[len(s.pending)-1])
	return id
}

// A Sent is a message of the account's, as a phone decrypted it.
type Sent struct {
	ID      string
	To      types.JID
	Message *waE2E.Message
}

// Text returns the message's text or caption.
func (s Sent) Text() string {
	m := s.Message
	return m.GetConversation() + m.GetExtendedTextMessage().GetText() + m.GetImageMessage().GetCaption() + m.GetDocumentMessage().GetCaption()
}

// Sent returns what the account has sent, oldest first, with repeats.
func (s *Server) Sent() (sent []Sent) {
	s.locked(func() { sent = slices.Clone(s.sent) })
	return sent
}

func (s *Server) take(c *conn, n node) {
	id, to := n.AttrGetter().String("id"), n.AttrGetter().JID("to")
	ack := node{Tag: "ack", Attrs: attrs{"id": id, "class": "message", "t": time.Now().Unix()}}
	if s.refusal != 0 {
		ack.Attrs["error"], s.refusal = s.refusal, 0
		c.send(ack)
		return
	}
	reader := s.Owner
	if i := slices.IndexFunc(s.people, func(p *Person) bool { return p.LID == to }); i >= 0 {
		reader = s.people[i]
	}
	m, err := reader.read(n, to)
	check(s.t, err)
	s.sent = append(s.sent, Sent{id, to, m})
	if !s.silent {
		c.send(ack)
	}
}

func (p *Person) read(n node, chat types.JID) (*waE2E.Message, error) {
	ctx, from := p.server.t.Context(), p.server.linked(p.server.Owner.LID)
	participants := n.GetChildByTag("participants")
	i := slices.IndexFunc(participants.GetChildren(), func(to node) bool { return to.Attrs["jid"] == p.LID })
	if i < 0 {
		return nil, errors.New("a message was not encrypted for " + p.name)
	}
	m, own := new(waE2E.Message), participants.GetChildren()[i].GetChildByTag("enc")
	data, _, err := p.crypto.DecryptDM(ctx, &own, from, own.Attrs["type"] == "pkmsg", time.Now())
	if err = errors.Join(err, proto.Unmarshal(data, m)); err == nil && chat.Server == types.GroupServer {
		p.crypto.HandleSenderKeyDistributionMessage(ctx, chat, from, m.GetSenderKeyDistributionMessage().GetAxolotlSenderKeyDistributionMessage())
		data, _, err = p.crypto.DecryptGroupMsg(ctx, new(n.GetChildByTag("enc")), from, chat, time.Now())
		err = errors.Join(err, proto.Unmarshal(data, m))
	}
	return (&events.Message{RawMessage: m}).UnwrapRaw().Message, err
}
