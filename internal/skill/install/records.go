package install

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinza/internal/disk"
	"pinza/internal/filetree"
	"pinza/internal/text"
)

// OpenClaw's files, in a skill's folder.
const (
	registryOriginFile = ".clawhub/origin.json"
	legacyOriginFile   = ".clawdhub/origin.json"
	sourceOriginFile   = ".openclaw/source-origin.json"
)

// An origin is either of the two files that say where a skill came from.
type origin struct {
	Version     int    `json:"version"`
	Slug        string `json:"slug,omitempty"`
	InstalledAt int64  `json:"installedAt"`

	Registry         string            `json:"registry,omitempty"`
	Owner            string            `json:"ownerHandle,omitempty"`
	InstalledVersion string            `json:"installedVersion,omitempty"`
	Artifact         map[string]string `json:"artifact,omitempty"`
	SkillFile        map[string]string `json:"skillFile,omitempty"`
	TreeSum          string            `json:"fileTreeSha256,omitempty"`
	Fingerprint      string            `json:"fingerprint,omitempty"`

	Source string     `json:"source,omitempty"`
	Spec   string     `json:"spec,omitempty"`
	Git    *gitOrigin `json:"git,omitempty"`
}

type gitOrigin struct {
	URL        string `json:"url"`
	Ref        string `json:"ref,omitempty"`
	Commit     string `json:"commit"`
	ResolvedAt string `json:"resolvedAt"`
}

func (in *Installer) originOf(p *parcel, name string) (file string, o origin) {
	now := time.Now()
	o = origin{Version: 1, Slug: cmp.Or(p.slug, name), InstalledAt: now.UnixMilli()}
	switch p.kind {
	case fromPath:
		o.Source, o.Spec = fromPath, p.address
	case fromGit:
		o.Source, o.Spec = fromGit, withoutPassword(p.spec)
		o.Git = &gitOrigin{withoutPassword(p.address), p.ref, p.version, now.UTC().Format(time.RFC3339)}
	default:
		digest := sha256.Sum256(p.archive)
		o.Registry = in.Registry.URL
		o.Owner = p.owner
		o.InstalledVersion = p.version
		o.TreeSum = treeSum(p.files)
		o.Fingerprint = fingerprint(p.files)
		o.Artifact = map[string]string{"kind": "archive", "sha256": fmt.Sprintf("%x", digest), "integrity": "sha256-" + base64.StdEncoding.EncodeToString(digest[:])}
		o.SkillFile = map[string]string{"path": "SKILL.md", "sha256": p.files["SKILL.md"].Sum()}
		return registryOriginFile, o
	}
	return sourceOriginFile, o
}

// withoutPassword keeps a token out of a file that the skill can read.
func withoutPassword(address string) string {
	if at := strings.Index(address, "http"); at >= 0 {
		if u, err := url.Parse(address[at:]); err == nil && u.User != nil {
			u.User = nil
			return address[:at] + u.String()
		}
	}
	return address
}

func (o origin) source() source {
	switch {
	case o.Git != nil:
		return source{kind: fromGit, spec: o.Spec, address: o.Git.URL, ref: o.Git.Ref, slug: o.Slug}
	case o.Source == fromPath:
		return source{kind: fromPath, spec: o.Spec, address: disk.Abs("/", o.Spec), slug: o.Slug}
	case o.Owner != "":
		return source{kind: fromRegistry, spec: "@" + o.Owner + "/" + o.Slug, owner: o.Owner, slug: o.Slug}
	}
	return source{kind: fromRegistry, spec: o.Slug, slug: o.Slug}
}

func (o origin) version() string {
	if o.Git != nil {
		return o.Git.Commit
	}
	return o.InstalledVersion
}

func readJSON(file string, v any) error {
	data, err := disk.Read(file, 16<<20)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text.Clean(data)), v); err != nil {
		return fmt.Errorf("%s is not valid JSON; mend or delete it: %w", file, err)
	}
	return nil
}

func jsonFile(v any) filetree.File {
	data, _ := json.MarshalIndent(v, "", "  ") // of types that always can be
	return filetree.File{Data: append(data, '\n')}
}

// An installed skill is a folder with an origin.
type installed struct {
	key, dir string // key is its path below skills/, as the lock file has it
	origin
}

// installed returns the skills that any client has installed here.
func (in *Installer) installed() (all []installed, err error) {
	root := os.DirFS(in.skillsDir())
	plain, _ := fs.Glob(root, "[^.@]*")
	owned, _ := fs.Glob(root, "@*/*") // where ClawHub's client puts them
	for _, key := range append(plain, owned...) {
		each := installed{key: key, dir: filepath.Join(in.skillsDir(), key)}
		for _, name := range []string{registryOriginFile, legacyOriginFile, sourceOriginFile} {
			if _, absent := os.Stat(filepath.Join(each.dir, name)); absent == nil {
				err = errors.Join(err, readJSON(filepath.Join(each.dir, name), &each.origin))
				all = append(all, each)
				break
			}
		}
	}
	return all, err
}

// A lock is the list of what came from the registry. Entries are kept as they
// are, with the fields of other clients.
type lock struct {
	Version int                                   `json:"version"`
	Skills  map[string]map[string]json.RawMessage `json:"skills"`
}

func (in *Installer) readLock() (lock, error) {
	l := lock{Version: 1}
	err := readJSON(filepath.Join(in.Home, ".clawhub", "lock.json"), &l)
	if errors.Is(err, fs.ErrNotExist) {
		err = readJSON(filepath.Join(in.Home, ".clawdhub", "lock.json"), &l)
	}
	if l.Skills == nil {
		l.Skills = map[string]map[string]json.RawMessage{}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	return l, err
}

// relock gives a key the entry of an origin, or none if that is not the registry's.
func (in *Installer) relock(l lock, key string, o origin, verdict json.RawMessage) error {
	entry, had := l.Skills[key]
	if o.Registry == "" && !had {
		return nil
	}
	delete(l.Skills, key)
	if o.Registry != "" {
		o.Slug = ""
		if err := json.Unmarshal(jsonFile(o).Data, &entry); err != nil {
			return err
		}
		entry["version"] = entry["installedVersion"]
		delete(entry, "verification")
		if verdict != nil {
			entry["verification"] = verdict
		}
		l.Skills[key] = entry
	}
	return filetree.Tree{".clawhub/lock.json": jsonFile(l)}.Write(in.Home)
}
