package whatsapptest

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waAdv"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/util/gcmutil"
	"go.mau.fi/whatsmeow/util/hkdfutil"
	"golang.org/x/crypto/curve25519"
)

// Scan has the owner's phone scan a QR code with that content.
func (s *Server) Scan(code string) {
	secret, err := base64.StdEncoding.DecodeString(strings.Split(code, ",")[3])
	check(s.t, err)
	s.locked(func() { s.approve(secret) })
}

// approve signs the new device's identity in the owner's name.
func (s *Server) approve(secret []byte) {
	owner := s.Owner.keys.IdentityKey
	details := encode(&waAdv.ADVDeviceIdentity{KeyIndex: new(uint32(1))})
	signed := encode(&waAdv.ADVSignedDeviceIdentity{
		Details: details, AccountSignatureKey: owner.Pub[:],
		AccountSignature: sign(owner, slices.Concat(whatsmeow.AdvAccountSignaturePrefix, details, s.device.GetEIdent())),
	})
	mac := hmac.New(sha256.New, secret)
	mac.Write(signed)
	success := s.request(node{Tag: "pair-success", Content: []node{
		{Tag: "device-identity", Content: encode(&waAdv.ADVSignedDeviceIdentityHMAC{Details: signed, HMAC: mac.Sum(nil)})},
		{Tag: "device", Attrs: attrs{"jid": s.linked(s.Owner.Phone), "lid": s.linked(s.Owner.LID)}},
	}})
	success.Attrs["t"] = time.Now().Unix()
	s.pairing.send(success)
}

func bytesOf(n node, tag string) []byte {
	data, _ := n.GetChildByTag(tag).Content.([]byte)
	return data
}

const deviceKeyTag = "link_code_pairing_wrapped_companion_ephemeral_pub"

// TypeCode has the owner type a pairing code on the phone, whose identity key
// also serves as its ephemeral one.
func (s *Server) TypeCode(code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	theirs := bytesOf(s.hello, deviceKeyTag)
	key, _ := pbkdf2.Key(sha256.New, strings.ReplaceAll(code, "-", ""), theirs[:32], 2<<16, 32)
	block, _ := aes.NewCipher(key)
	public := s.Owner.keys.IdentityKey.Pub[:]
	ours := slices.Concat(theirs[:48], public)
	for _, wrapped := range [][]byte{theirs, ours} { // salt, IV and key
		cipher.NewCTR(block, wrapped[32:48]).XORKeyStream(wrapped[48:], wrapped[48:])
	}
	s.pairing.send(node{Tag: "notification", Attrs: attrs{"from": types.ServerJID, "id": s.newID(), "type": "link_code_companion_reg"},
		Content: []node{{Tag: "link_code_companion_reg", Content: []node{
			{Tag: "link_code_pairing_ref", Content: []byte("ref")},
			{Tag: "link_code_pairing_wrapped_primary_ephemeral_pub", Content: ours},
			{Tag: "primary_identity_pub", Content: public},
		}}}})
}

func (s *Server) linkByCode(asked node) node {
	if asked.Attrs["stage"] == "companion_hello" {
		s.hello = asked
	} else {
		private := s.Owner.keys.IdentityKey.Priv[:]
		bundle := bytesOf(asked, "link_code_pairing_wrapped_key_bundle")
		ephemeral, _ := curve25519.X25519(private, bytesOf(s.hello, deviceKeyTag)[48:])
		identity, _ := curve25519.X25519(private, s.device.GetEIdent())
		key := hkdfutil.SHA256(ephemeral, bundle[:32], []byte("link_code_pairing_key_bundle_encryption_key"), 32)
		if opened, err := gcmutil.Decrypt(key, bundle[32:44], bundle[44:], nil); err == nil {
			s.approve(hkdfutil.SHA256(slices.Concat(ephemeral, identity, opened[64:]), nil, []byte("adv_secret"), 32))
		}
	}
	return node{Tag: asked.Tag, Content: []node{{Tag: "link_code_pairing_ref", Content: []byte("ref")}}}
}
