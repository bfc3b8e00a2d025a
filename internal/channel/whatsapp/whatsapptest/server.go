// Package whatsapptest is a local stand-in for WhatsApp's server and for the
// phones behind it. The real library connects to it, with the real handshake
// and end-to-end encryption. It is modelled on what that library sends and
// parses, so it shows that we use the library rightly, and not that WhatsApp agrees.
package whatsapptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	waBinary "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waWa6"
	"go.mau.fi/whatsmeow/types"
)

// Group is the usual group. Everyone is in it, and in any other that is named.
const Group = "120363012345678901@g.us"

// LatestRevision is the version that the server's web page gives.
const LatestRevision = 2000000000

const linkedDevice = 7

type (
	node  = waBinary.Node
	attrs = waBinary.Attrs
)

// A Server serves one account.
type Server struct {
	URL   string
	Owner *Person // the account's own phone

	t  testing.TB
	mu sync.Mutex

	people  []*Person
	device  *waWa6.ClientPayload_DevicePairingRegistrationData // the linked device's public keys
	pairing *conn                                              // waits to be linked
	hello   node                                               // of a link by code
	current *conn                                              // is logged in
	logins  int
	failure func(*waWa6.ClientPayload) int

	lastID  int
	pending []node // not yet acknowledged
	sent    []Sent
	refusal int
	silent  bool
	signals []string
	files   map[string][]byte
}

// NewServer returns the server of the account with that number, given as digits.
func NewServer(t testing.TB, phone string) *Server {
	firstSignature()
	s := &Server{t: t, files: map[string][]byte{}}
	s.Owner = s.AddPerson(phone, "Owner")
	mux := http.NewServeMux()
	mux.HandleFunc("/ws/chat", s.serveSocket)
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"client_revision":`+strconv.Itoa(LatestRevision)+`,`)
	})
	mux.HandleFunc("POST /mms/", s.serveUpload)
	mux.HandleFunc("GET /files/", s.serveDownload)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(1 << 24)
	c := &conn{socket: socket, ctx: s.t.Context()}
	payload, err := c.handshake()
	if err != nil {
		return
	}
	s.locked(func() { s.greet(c, payload) })
	for {
		n, err := c.receive()
		if err != nil {
			return
		}
		s.locked(func() { s.handle(c, n) })
	}
}

func (s *Server) greet(c *conn, payload *waWa6.ClientPayload) {
	if s.failure != nil && s.failure(payload) != 0 {
		c.send(node{Tag: "failure", Attrs: attrs{"reason": s.failure(payload)}})
		return
	}
	if payload.DevicePairingData != nil {
		s.device, s.pairing = payload.DevicePairingData, c
		c.send(s.request(node{Tag: "pair-device", Content: []node{{Tag: "ref", Content: []byte("ref1")}, {Tag: "ref", Content: []byte("ref2")}}}))
		return
	}
	s.current = c
	s.logins++
	c.send(node{Tag: "success", Attrs: attrs{"lid": s.linked(s.Owner.LID), "t": time.Now().Unix()}})
	for _, n := range s.pending {
		c.send(n)
	}
}

func (*Server) linked(owner types.JID) types.JID {
	owner.Device = linkedDevice
	return owner
}

func (s *Server) request(content node) node {
	return node{Tag: "iq", Attrs: attrs{"from": types.ServerJID, "id": s.newID(), "type": "set"}, Content: []node{content}}
}

func (s *Server) newID() string {
	s.lastID++
	return "3A" + strconv.Itoa(1000000+s.lastID)
}

func (s *Server) handle(c *conn, n node) {
	id, _ := n.Attrs["id"].(string)
	kind, _ := n.Attrs["type"].(string)
	switch {
	case n.Tag == "message":
		s.take(c, n)
	case n.Tag == "chatstate":
		s.signals = append(s.signals, "typing")
	case n.Tag == "receipt" && kind == "read":
		s.signals = append(s.signals, "read "+id)
	case n.Tag == "receipt" || n.Tag == "ack":
		s.pending = slices.DeleteFunc(s.pending, func(p node) bool { return p.Attrs["id"] == id })
	case n.Tag == "iq" && n.GetChildByTag("pair-device-sign").Tag == "pair-device-sign":
		c.send(node{Tag: "stream:error", Attrs: attrs{"code": "515"}})
	case n.Tag == "iq" && kind != "result" && kind != "error":
		c.send(node{Tag: "iq", Attrs: attrs{"from": types.ServerJID, "id": id, "type": "result"}, Content: s.answer(n)})
	}
}

// answer returns the content of a query's result.
func (s *Server) answer(query node) []node {
	if len(query.GetChildren()) == 0 {
		return nil
	}
	var result node
	switch asked := query.GetChildren()[0]; asked.Tag {
	case "count":
		result = node{Tag: "count", Attrs: attrs{"value": 50}}
	case "media_conn":
		result = node{Tag: "media_conn", Attrs: attrs{"auth": "a", "ttl": 300, "auth_ttl": 300, "max_buckets": 1},
			Content: []node{{Tag: "host", Attrs: attrs{"hostname": strings.TrimPrefix(s.URL, "http://")}}}}
	case "usync":
		result = node{Tag: "usync", Content: []node{s.forEachUser(asked.GetChildByTag("list"), (*Person).listing)}}
	case "key":
		result = s.forEachUser(asked, (*Person).bundle)
	case "query":
		var members []node
		for _, p := range s.people {
			members = append(members, node{Tag: "participant", Attrs: attrs{"jid": p.LID}})
		}
		result = node{Tag: "group", Attrs: attrs{"id": query.AttrGetter().JID("to").User, "addressing_mode": "lid"}, Content: members}
	case "link_code_companion_reg":
		result = s.linkByCode(asked)
	case "remove-companion-device":
		s.signals = append(s.signals, "unlinked")
		return nil
	default:
		return nil
	}
	return []node{result}
}

func (s *Server) forEachUser(list node, describe func(*Person) []node) node {
	var users []node
	for _, user := range list.GetChildren() {
		jid, _ := user.Attrs["jid"].(types.JID)
		contact, _ := user.GetChildByTag("contact").Content.([]byte)
		for _, p := range s.people {
			if p.LID == jid || string(contact) == "+"+p.Phone.User+"@c.us" {
				users = append(users, node{Tag: "user", Attrs: attrs{"jid": p.LID, "pn_jid": p.Phone}, Content: describe(p)})
			}
		}
	}
	return node{Tag: "list", Content: users}
}

// Confirmed reports whether every message has been acknowledged.
func (s *Server) Confirmed() (all bool) {
	s.locked(func() { all = len(s.pending) == 0 })
	return all
}

// Logins counts the connections of a linked device.
func (s *Server) Logins() (n int) {
	s.locked(func() { n = s.logins })
	return n
}

// Signals returns what the account did beside sending: "typing", "read ID" and "unlinked".
func (s *Server) Signals() (signals []string) {
	s.locked(func() { signals = slices.Clone(s.signals) })
	return signals
}

// Drop breaks the connection.
func (s *Server) Drop() { s.locked(func() { _ = s.current.socket.CloseNow() }) }

// Unlink removes the device, as its owner can on the phone.
func (s *Server) Unlink() {
	s.locked(func() {
		s.current.send(node{Tag: "stream:error", Attrs: attrs{"code": "401"}, Content: []node{{Tag: "conflict", Attrs: attrs{"type": "device_removed"}}}})
	})
}

// FailLogins refuses each connection for which reason returns a code.
func (s *Server) FailLogins(reason func(*waWa6.ClientPayload) int) {
	s.locked(func() { s.failure = reason })
}

// Refuse answers the next message with an error code.
func (s *Server) Refuse(code int) { s.locked(func() { s.refusal = code }) }

// Silence has the server deliver messages without acknowledging them, or stop doing so.
func (s *Server) Silence(on bool) { s.locked(func() { s.silent = on }) }

func check(t testing.TB, err error) {
	if err != nil && t.Context().Err() == nil {
		t.Errorf("the stand-in for WhatsApp: %v", err)
	}
}
