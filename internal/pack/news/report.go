package news

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/model"
	"pinza/internal/pack"
)

const (
	perSource  = 30 // headlines of one outlet that are grouped
	maxStories = 10 // on a phone
)

var (
	newsOf    = lang.Phrase{EN: "News · %s", ES: "Noticias · %s", ZH: "新闻 · %s"}
	missing   = lang.Phrase{EN: "Missing: %s.", ES: "Faltan: %s.", ZH: "缺少：%s。"}
	outdated  = lang.Phrase{EN: "Older headlines: %s.", ES: "Titulares anteriores: %s.", ZH: "较早的标题：%s。"}
	quiet     = lang.Phrase{EN: "nothing recent", ES: "nada reciente", ZH: "没有新内容"}
	unwritten = lang.Phrase{EN: "No model could write the summary, so these are the headlines.",
		ES: "Ningún modelo pudo escribir el resumen; estos son los titulares.", ZH: "模型未能生成摘要，以上为新闻标题。"}
	noNews = lang.Phrase{EN: "I could not get any news, and have none stored.%s", ES: "No pude obtener noticias, y no tengo ninguna guardada.%s", ZH: "未能获取新闻，也没有已保存的内容。%s"}

	errKeepTrying = errors.New("this digest is not worth keeping")
)

// report writes the digest once in each window of the clock.
func (j *job) report(ctx context.Context) (pack.Result, error) {
	e := j.edition
	key := []string{"news", j.Agent, e.name, e.Cache.Of(j.Now), string(j.Language), e.Language, e.Model, e.Title, e.Titles[string(j.Language)]}
	for _, s := range e.Sources {
		key = append(key, fmt.Sprint(s.Name, s.Perspective, s.routes()))
	}
	var made string
	digest, err := j.Digests.Reply(ctx, key, func() (_ string, err error) {
		made, err = j.digest(ctx)
		return made, err
	})
	if errors.Is(err, errKeepTrying) {
		digest, err = made, nil
	}
	return pack.Result{Text: digest, Data: map[string]any{"edition": e.name, "report": digest, "cached": made == ""}}, err
}

// digest returns errKeepTrying, beside the text, if asking again may give a better one.
func (j *job) digest(ctx context.Context) (string, error) {
	states, err := j.refresh(ctx, false)
	if err != nil {
		return "", err
	}
	headlines, err := j.current(ctx)
	if err != nil {
		return "", err
	}
	if len(headlines) == 0 {
		return "", noNews.Err(j.caveats(states, nil))
	}
	stories, note := group(headlines), ""
	items, err := j.write(ctx, stories)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if len(items) == 0 {
		items = listed(stories)
		if !errors.Is(err, model.ErrNoModel) {
			note = "\n⚠️ " + j.Say(unwritten)
		}
	}
	title := cmp.Or(j.edition.Title, j.edition.Titles[string(j.Language)], j.Say(newsOf, j.edition.name))
	parts := []string{"📰 **" + pack.Plain(title) + "** · " + j.Moment(j.Now)}
	for _, item := range withEveryOutlet(items, stories) {
		parts = append(parts, j.render(item))
	}
	if err != nil || !slices.ContainsFunc(states, state.works) {
		err = errKeepTrying
	}
	caveats := j.caveats(states, headlines)
	if caveats == "" && note != "" {
		caveats = "\n"
	}
	return strings.Join(parts, "\n\n") + caveats + note, err
}

// current returns each outlet's recent headlines or, if no outlet has any, their last.
func (j *job) current(ctx context.Context) (headlines []Headline, err error) {
	for _, since := range []time.Time{j.oldest(), {}} {
		for _, s := range j.edition.Sources {
			own, err := j.stored(ctx, s, since, perSource)
			if err != nil {
				return nil, err
			}
			headlines = append(headlines, own...)
		}
		if len(headlines) > 0 {
			break
		}
	}
	return headlines, nil
}

// An item is a paragraph of the digest, and the headlines that it stands on.
type item struct {
	text  string
	cites []Headline
}

func listed(stories []story) (items []item) {
	for _, s := range share(stories, upTo(maxHeadlines)) {
		items = append(items, item{s[0].Title, s})
	}
	return items[:min(len(items), maxStories)]
}

// withEveryOutlet adds the main headline of each outlet that was passed over.
func withEveryOutlet(items []item, stories []story) []item {
	heard := map[string]bool{}
	for _, item := range items {
		for _, h := range item.cites {
			heard[h.Source] = true
		}
	}
	for _, s := range stories {
		unheard := slices.DeleteFunc(slices.Clone(s), func(h Headline) bool { return heard[h.Source] })
		if len(unheard) > 0 && len(items) < maxStories+5 {
			items = append(items, item{unheard[0].Title, unheard})
		}
		for _, h := range unheard {
			heard[h.Source] = true
		}
	}
	return items
}

func (j *job) render(item item) string {
	var links []string
	for _, h := range item.cites {
		link := h.link(h.Source)
		if h.time.Before(j.oldest()) {
			link += " (" + j.Moment(h.time) + ")"
		}
		links = append(links, link)
	}
	return "• " + pack.Plain(item.text) + "\n" + strings.Join(links, " · ")
}

// caveats names the outlets that are absent, and dates those that are from an earlier fetch.
func (j *job) caveats(states []state, shown []Headline) (out string) {
	var absent, old []string
	for _, s := range states {
		name, why := pack.Plain(s.Source), cmp.Or(s.Fault.In(j.Language), j.Say(quiet))
		switch {
		case !story(shown).has(s.Source):
			absent = append(absent, name+" ("+why+")")
		case s.Fault != "" && s.Reached.IsZero():
			old = append(old, name+" ("+why+")")
		case s.Fault != "":
			old = append(old, name+" ("+j.Moment(s.Reached)+"; "+why+")")
		}
	}
	if absent != nil {
		out += "\n⚠️ " + j.Say(missing, strings.Join(absent, ", "))
	}
	if old != nil {
		out += "\n⚠️ " + j.Say(outdated, strings.Join(old, ", "))
	}
	if out != "" {
		out = "\n" + out
	}
	return out
}
