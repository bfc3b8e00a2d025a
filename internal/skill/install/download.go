package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"pinza/internal/filetree"
)

// A gitHubFolder is a skill that the registry lists, and GitHub holds.
type gitHubFolder struct{ Repo, Path, Commit, ContentHash, ArchiveURL string }

// fetch fills a parcel from the registry, unless that has found the skill malicious.
func (r Registry) fetch(ctx context.Context, p *parcel, version string, unscanned bool) error {
	address, folder, err := r.locate(ctx, p, version, unscanned)
	if err != nil {
		return err
	}
	if err := r.judge(ctx, p); err != nil {
		return err
	}
	if err := r.download(ctx, p, address, folder); err != nil {
		return err
	}
	raw, envelope, err := r.verify(ctx, p.source, p.version, "")
	p.verdict = raw
	if err != nil {
		p.warnings = append(p.warnings, "it could not be checked against the registry's digests: "+err.Error())
	}
	if differing := envelope.differences(p.files); differing != nil {
		return fmt.Errorf("the download is not what the registry attests: %s", strings.Join(differing, ", "))
	}
	return nil
}

// download takes the files from GitHub if the registry, or its answer at address, points there.
func (r Registry) download(ctx context.Context, p *parcel, address string, folder gitHubFolder) (err error) {
	if folder.Repo == "" {
		if p.archive, err = r.do(ctx, address, nil); err != nil {
			return err
		}
		if json.Unmarshal(p.archive, &folder) != nil || folder.Repo == "" {
			p.files, err = filetree.Unzip(p.archive)
			return err
		}
	}
	return r.fetchFolder(ctx, p, folder)
}

// locate settles the version, and returns where it is.
func (r Registry) locate(ctx context.Context, p *parcel, version string, unscanned bool) (address string, _ gitHubFolder, err error) {
	var answer struct {
		OK            *bool
		Message       string
		Archive       struct{ Version, DownloadURL string }
		GitHub        gitHubFolder
		LatestVersion struct{ Version string }
		Owner         struct{ Handle string }
		Moderation    struct{ IsMalwareBlocked, IsSuspicious bool }
	}
	if version == "" {
		query := []string{"ownerHandle", p.owner}
		if unscanned {
			query = append(query, "forceInstall", "1")
		}
		err = r.get(ctx, r.address("/skills/"+p.slug+"/install", query...), &answer)
	}
	if version != "" || err == nil && p.owner == "" || isNotFound(err) {
		err = r.get(ctx, r.address("/skills/"+p.slug, "ownerHandle", p.owner), &answer)
	}
	p.owner = cmp.Or(p.owner, answer.Owner.Handle)
	p.version = cmp.Or(version, answer.Archive.Version, answer.GitHub.Commit, answer.LatestVersion.Version)
	switch {
	case err != nil:
		return "", answer.GitHub, err
	case answer.Moderation.IsMalwareBlocked:
		return "", answer.GitHub, errMalicious
	case answer.OK != nil && !*answer.OK, p.version == "":
		return "", answer.GitHub, errors.New(cmp.Or(answer.Message, "the registry has no version of it"))
	case answer.Moderation.IsSuspicious:
		p.warnings = append(p.warnings, suspicious)
	}
	base, _ := url.Parse(r.URL + "/")
	at, err := base.Parse(cmp.Or(answer.Archive.DownloadURL, r.address("/download", "slug", p.slug, "ownerHandle", p.owner, "version", p.version)))
	if err != nil {
		return "", answer.GitHub, err
	}
	return at.String(), answer.GitHub, nil
}

const suspicious = "the registry has marked it as suspicious"

var errMalicious = errors.New("the registry has found it malicious, so it is not installed")

func (r Registry) judge(ctx context.Context, p *parcel) error {
	type item struct {
		Slug    string `json:"slug"`
		Owner   string `json:"ownerHandle,omitempty"`
		Version string `json:"version"`
	}
	body, _ := json.Marshal(map[string][]item{"items": {{p.slug, p.owner, p.version}}})
	var verdicts struct {
		Items []struct {
			Reasons  []string
			Security struct{ Status string }
		}
	}
	data, err := r.do(ctx, r.address("/skills/-/security-verdicts"), body)
	if err = cmp.Or(err, json.Unmarshal(data, &verdicts)); err != nil || len(verdicts.Items) == 0 {
		p.warnings = append(p.warnings, "the registry gave no verdict on its safety")
		return ctx.Err()
	}
	switch said := verdicts.Items[0].Security.Status + strings.Join(verdicts.Items[0].Reasons, " "); {
	case strings.Contains(said, "malicious"), strings.Contains(said, "malware"), strings.Contains(said, "blocked"):
		return errMalicious
	case strings.Contains(said, "suspicious") && !slices.Contains(p.warnings, suspicious):
		p.warnings = append(p.warnings, suspicious)
	}
	return nil
}

func (r Registry) fetchFolder(ctx context.Context, p *parcel, folder gitHubFolder) (err error) {
	if folder.ArchiveURL == "" {
		folder.ArchiveURL = r.Codeload + "/" + folder.Repo + "/zip/" + url.PathEscape(folder.Commit)
		r.Elsewhere = r.Client
	}
	if p.archive, err = r.do(ctx, folder.ArchiveURL, nil); err != nil {
		return err
	}
	all, err := filetree.Unzip(p.archive)
	if err != nil || len(all) == 0 {
		return err
	}
	top, _, _ := strings.Cut(all.Names()[0], "/")
	p.files = all.Below(top + "/" + folder.Path)
	if folder.ContentHash != "" && !strings.EqualFold(folder.ContentHash, contentHash(p.files)) {
		return errors.New("the folder on GitHub is not the one that the registry scanned")
	}
	return nil
}

// differences lists the files that are not as attested.
func (e Envelope) differences(files filetree.Tree) (differing []string) {
	attested := map[string]bool{"_meta.json": true, "skill-card.md": true} // the registry adds these two
	for _, f := range e.Artifact.Files {
		file, present := files[f.Path]
		missing := !present && !inInstalledFolder(f.Path)
		altered := present && !strings.EqualFold(file.Sum(), f.SHA256)
		if !attested[f.Path] && (missing || altered) {
			differing = append(differing, f.Path)
		}
		attested[f.Path] = true
	}
	for _, name := range published(files) {
		if !attested[name] && len(e.Artifact.Files) > 0 && files[name].Link == "" && isProgram(name, files[name]) {
			differing = append(differing, name)
		}
	}
	return differing
}
