package whatsapptest

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/coder/websocket"
	"go.mau.fi/libsignal/ecc"
	"go.mau.fi/whatsmeow"
	waBinary "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waCert"
	"go.mau.fi/whatsmeow/proto/waWa6"
	"go.mau.fi/whatsmeow/socket"
	"go.mau.fi/whatsmeow/util/gcmutil"
	"go.mau.fi/whatsmeow/util/keys"
	"golang.org/x/crypto/curve25519"
	"google.golang.org/protobuf/proto"
)

// Trust makes this process accept these servers, and no longer WhatsApp's.
// Call it before anything connects.
func Trust() { whatsmeow.WACertPubKey = *rootKey().Pub }

func rootKey() *keys.KeyPair {
	private := sha256.Sum256([]byte("whatsapptest"))
	private[0] &= 248
	private[31] = private[31]&127 | 64
	return keys.NewKeyPairFromPrivateKey(private)
}

func sign(key *keys.KeyPair, message []byte) []byte {
	signature := ecc.CalculateSignature(ecc.NewDjbECPrivateKey(*key.Priv), message)
	return signature[:]
}

// firstSignature has libsignal set up its global log, which it does with no lock.
var firstSignature = sync.OnceFunc(func() { sign(rootKey(), nil) })

func encode(m proto.Message) []byte {
	data, _ := proto.Marshal(m)
	return data
}

func certificate(subject *keys.KeyPair) *waCert.CertChain_NoiseCertificate {
	details := encode(&waCert.CertChain_NoiseCertificate_Details{Key: subject.Pub[:], NotAfter: new(uint64(time.Now().Add(time.Hour).Unix()))})
	return &waCert.CertChain_NoiseCertificate{Details: details, Signature: sign(rootKey(), details)}
}

// A conn is the server's end of a Noise connection.
type conn struct {
	socket *websocket.Conn
	ctx    context.Context

	in, out        cipher.AEAD
	mu             sync.Mutex
	received, sent uint32
}

// handshake is the responder's side of Noise XX.
func (c *conn) handshake() (*waWa6.ClientPayload, error) {
	noise := socket.NewNoiseHandshake()
	noise.Start(socket.NoiseStartPattern, socket.WAConnHeader)
	chain := []byte(socket.NoiseStartPattern) // the library keeps its own copy to itself
	mix := func(private *keys.KeyPair, public []byte) {
		secret, _ := curve25519.X25519(private.Priv[:], public)
		chain, _ = hkdf.Key(sha256.New, secret, chain, "", 32)
		_ = noise.MixIntoKey(secret)
	}
	var hello, finish waWa6.HandshakeMessage
	if err := c.readProto(&hello); err != nil {
		return nil, err
	}
	theirs := hello.GetClientHello().GetEphemeral()
	ephemeral := keys.NewKeyPair()
	static := keys.NewKeyPair()
	noise.Authenticate(theirs)
	noise.Authenticate(ephemeral.Pub[:])
	mix(ephemeral, theirs)
	answer := &waWa6.HandshakeMessage_ServerHello{Ephemeral: ephemeral.Pub[:], Static: noise.Encrypt(static.Pub[:])}
	mix(static, theirs)
	answer.Payload = noise.Encrypt(encode(&waCert.CertChain{Intermediate: certificate(rootKey()), Leaf: certificate(static)}))
	c.writeFrame(encode(&waWa6.HandshakeMessage{ServerHello: answer}))

	if err := c.readProto(&finish); err != nil {
		return nil, err
	}
	theirStatic, staticErr := noise.Decrypt(finish.GetClientFinish().GetStatic())
	mix(ephemeral, theirStatic)
	data, err := noise.Decrypt(finish.GetClientFinish().GetPayload())
	final, _ := hkdf.Key(sha256.New, nil, chain, "", 64)
	c.in, _ = gcmutil.Prepare(final[:32])
	c.out, _ = gcmutil.Prepare(final[32:])
	payload := new(waWa6.ClientPayload)
	return payload, errors.Join(staticErr, err, proto.Unmarshal(data, payload))
}

func (c *conn) readProto(m proto.Message) error {
	frame, err := c.readFrame()
	if err != nil {
		return err
	}
	return proto.Unmarshal(frame, m)
}

func (c *conn) readFrame() ([]byte, error) {
	_, data, err := c.socket.Read(c.ctx)
	if err != nil {
		return nil, err
	}
	return bytes.TrimPrefix(data, socket.WAConnHeader)[socket.FrameLengthSize:], nil
}

// writeFrame ignores a client that has gone, as a server does.
func (c *conn) writeFrame(frame []byte) {
	_ = c.socket.Write(c.ctx, websocket.MessageBinary, append(binary.BigEndian.AppendUint32(nil, uint32(len(frame)))[1:], frame...))
}

func nonce(counter *uint32) []byte {
	*counter++
	return binary.BigEndian.AppendUint32(make([]byte, 8), *counter-1)
}

func (c *conn) receive() (node, error) {
	data, err := c.readFrame()
	if err == nil {
		data, err = c.in.Open(nil, nonce(&c.received), data, nil)
	}
	if err == nil {
		data, err = waBinary.Unpack(data)
	}
	if err != nil {
		return node{}, err
	}
	n, err := waBinary.Unmarshal(data)
	if err != nil {
		return node{}, err
	}
	return *n, nil
}

// send does nothing on a nil conn.
func (c *conn) send(n node) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	data, _ := waBinary.Marshal(n)
	c.writeFrame(c.out.Seal(nil, nonce(&c.sent), data, nil))
}
