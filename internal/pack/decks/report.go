package decks

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/pack"
)

var (
	title   = lang.Phrase{EN: "Top decks, %s – %s", ES: "Top decks, %s – %s"}
	samples = map[string]lang.Phrase{
		standard: {EN: "tournaments: %d · decks: %d", ES: "torneos: %d · decks: %d"},
		japan:    {EN: "tournaments: %d · top finishes: %d", ES: "torneos: %d · decks en top: %d"},
	}
	unknown  = lang.Phrase{EN: " · unknown, left out: %d", ES: " · sin deck, excluidos: %d"}
	finishes = lang.Phrase{EN: "🏆 %d · top 8: %d"}
	winRate  = lang.Phrase{EN: " · win rate %.1f%%", ES: " · gana %.1f%%"}
	partial  = lang.Phrase{EN: "⚠️ Partial data: %d of %d tournaments found so far are fetched.", ES: "⚠️ Datos parciales: van %d de %d torneos encontrados."}
	down     = lang.Phrase{EN: "⚠️ The last fetch failed (%s).", ES: "⚠️ La última descarga falló (%s)."}
	asOf     = lang.Phrase{EN: "The data is from %s.", ES: "Los datos son del %s."}
	nothing  = lang.Phrase{EN: "No results are stored for these days.", ES: "No hay resultados guardados de estos días."}
	underWay = lang.Phrase{EN: "They are being fetched: ask again in a few minutes, or run `pinza decks fetch`.",
		ES: "Se están descargando: pregunta de nuevo en unos minutos, o ejecuta `pinza decks fetch`."}
	method = lang.Phrase{
		EN: "Method: share of the known decks (in Japan, of the published top finishes). ▲▼: points against the 30 days before. 🏆: tournaments won. " +
			"Win rate: matches won of those played, ties included and byes left out. Source: Limitless.",
		ES: "Método: porcentaje de los decks conocidos (en Japón, de los tops publicados). ▲▼: puntos frente a los 30 días anteriores. 🏆: torneos ganados. " +
			"Gana: partidas ganadas de las jugadas, con empates y sin byes. Fuente: Limitless."}
)

type summary struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Formats []Figures `json:"formats"`
	Chart   string    `json:"chart,omitempty"`
}

// cached works a command's figures out again only when the data or the hour has changed.
func cached[T any](ctx context.Context, a Analyst, call *pack.Call, work func([]Figures) (T, error)) (v T, err error) {
	if err := a.freshen(ctx); err != nil {
		return v, err
	}
	var formats []Figures
	key := []string{call.Command, string(call.Language), call.Now.Format("2006-01-02 15")}
	for _, format := range a.formats() {
		c, err := a.coverage(ctx, format)
		if err != nil {
			return v, err
		}
		formats = append(formats, Figures{Format: format, Coverage: c, Partial: c.partial()})
		key = append(key, fmt.Sprint(format, c))
	}
	stored, err := a.Reports.Reply(ctx, key, func() (string, error) {
		made, err := work(formats)
		data, _ := json.Marshal(made)
		return string(data), err
	})
	if err == nil {
		err = json.Unmarshal([]byte(stored), &v)
	}
	return v, err
}

func (a Analyst) report(ctx context.Context, call *pack.Call) (pack.Result, error) {
	s, err := cached(ctx, a, call, func(formats []Figures) (summary, error) {
		return a.summarize(ctx, call, summary{From: call.Now.Add(-period), To: call.Now, Formats: formats})
	})
	result := pack.Result{Data: s, Failed: s.Chart == ""}
	parts := []string{"**" + s.title(call) + "**"}
	for _, f := range s.Formats {
		parts = append(parts, f.describe(call))
	}
	if s.Chart != "" {
		result.Files = []string{s.Chart}
		parts = append(parts, call.Say(method))
	}
	result.Text = strings.Join(parts, "\n\n")
	return result, err
}

func (a Analyst) summarize(ctx context.Context, call *pack.Call, s summary) (summary, error) {
	for i := range s.Formats {
		if err := a.count(ctx, &s.Formats[i], s.To); err != nil {
			return s, err
		}
	}
	if slices.ContainsFunc(s.Formats, func(f Figures) bool { return len(f.Decks) > 0 }) {
		png, err := s.draw(call)
		if err != nil {
			return s, err
		}
		file, err := a.Charts.SaveFile("decks.png", png)
		if err != nil {
			return s, err
		}
		s.Chart = file.Path
	}
	return s, nil
}

func (s summary) title(call *pack.Call) string {
	return call.Say(title, pack.Date(call.Language, s.From), pack.Date(call.Language, s.To))
}

func (f Figures) sample(call *pack.Call) string {
	return call.Say(samples[f.Format], f.Tournaments, f.Entries)
}

func (f Figures) describe(call *pack.Call) string {
	lines := []string{"**" + call.Say(formatNames[f.Format]) + "**", f.sample(call)}
	if len(f.Decks) == 0 {
		lines[1] = call.Say(nothing)
	} else if f.Unknown > 0 {
		lines[1] += call.Say(unknown, f.Unknown)
	}
	if f.Partial && f.Known > 0 {
		lines = append(lines, call.Say(partial, f.Known-f.Pending, f.Known))
	}
	if f.Fault != "" {
		lines = append(lines, call.Say(down, f.Fault.In(call.Language)))
	} else if len(f.Decks) == 0 && f.Partial {
		lines = append(lines, call.Say(underWay))
	}
	if len(f.Decks) > 0 && !f.Listed.IsZero() && (f.Fault != "" || call.Now.Sub(f.Listed) > freshFor) {
		lines = append(lines, call.Say(asOf, call.Moment(f.Listed)))
	}
	for i, d := range f.Decks {
		line := fmt.Sprintf("%d. **%s** %.1f%% %s", i+1, pack.Plain(d.Name), d.Share, d.trend())
		line = strings.TrimSpace(line) + "\n    " + call.Say(finishes, d.Wins, d.TopCuts)
		if d.WinRate != nil {
			line += call.Say(winRate, *d.WinRate)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (d Deck) trend() string {
	switch {
	case d.Change == nil:
		return ""
	case math.Abs(*d.Change) < 0.05:
		return "="
	case *d.Change > 0:
		return fmt.Sprintf("▲%.1f", *d.Change)
	}
	return fmt.Sprintf("▼%.1f", -*d.Change)
}
