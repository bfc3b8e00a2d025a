package council

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinza/internal/lang"
)

var (
	unverified   = lang.Phrase{EN: "[unverified]", ES: "[sin verificar]", ZH: "[未核实]"}
	needsToKnow  = lang.Phrase{EN: "Before it answers, the council asks:", ES: "Antes de responder, el consejo pregunta:", ZH: "作答之前，议事会想先了解："}
	assumed      = lang.Phrase{EN: "Assumed:", ES: "Supuestos:", ZH: "假设："}
	opened       = lang.Phrase{EN: "Pages that were opened:", ES: "Páginas consultadas:", ZH: "已查阅的页面："}
	absent       = lang.Phrase{EN: "Absent: %s.", ES: "Ausentes: %s.", ZH: "缺席：%s。"}
	signed       = lang.Phrase{EN: "Council %s, chaired by %s · %s", ES: "Consejo %s, presidido por %s · %s", ZH: "议事会 %s，主席 %s · %s"}
	tokensSpent  = lang.Phrase{EN: "%d tokens", ES: "%d tokens", ZH: "%d 个 token"}
	priceUnknown = lang.Phrase{EN: "price unknown", ES: "precio desconocido", ZH: "价格未知"}
	stoodIn      = lang.Phrase{
		EN: "The budget ran out, so a free model spoke in place of: %s.",
		ES: "Se agotó el presupuesto, así que un modelo gratuito habló en lugar de: %s.",
		ZH: "预算已用完，以下成员由免费模型代为发言：%s。",
	}
)

// Cost says what the council has spent.
func (r *Record) Cost(language lang.Code) string {
	price := priceUnknown.In(language)
	if r.CostUSD != nil {
		price = fmt.Sprintf("$%.4f", *r.CostUSD)
	}
	return tokensSpent.In(language, r.Usage.Input+r.Usage.Output) + ", " + price
}

func (r *Record) absences() string {
	names := slices.Clone(r.Absent)
	for i, name := range names {
		if at := slices.IndexFunc(r.Seats, func(s Seat) bool { return s.Model == name && s.Absent != "" }); at >= 0 {
			names[i] += " (" + r.Seats[at].Absent + ")"
		}
	}
	return strings.Join(names, ", ")
}

// Report returns, in Markdown, the council's questions or its conclusion.
func (r *Record) Report(language lang.Code) string {
	parts := []string{r.Synthesis}
	if r.Status == Waiting {
		parts[0] = needsToKnow.In(language)
		for i, question := range r.Questions {
			parts[0] += fmt.Sprintf("\n%d. %s", i+1, question)
		}
	}
	if r.Assumptions != nil && r.Context == "" {
		parts = append(parts, assumed.In(language)+"\n"+list(r.Assumptions))
	}
	if r.Sources != nil {
		parts = append(parts, opened.In(language)+"\n"+list(r.Sources))
	}
	if len(r.Absent) > 0 {
		parts = append(parts, absent.In(language, r.absences()))
	}
	var replaced []string
	for _, member := range slices.Sorted(maps.Keys(r.StandIns)) {
		replaced = append(replaced, member+" ("+r.StandIns[member]+")")
	}
	if replaced != nil {
		parts = append(parts, stoodIn.In(language, strings.Join(replaced, ", ")))
	}
	if r.Status == Done {
		parts = append(parts, signed.In(language, r.ID, r.Chair, r.Cost(language)))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// Minutes returns the whole record, in Markdown.
func (r *Record) Minutes(language lang.Code) string {
	parts := []string{"# " + r.Question, r.Mode + ", " + r.Status + ". " + r.Error}
	if r.Context != "" {
		parts = append(parts, list(r.Asked), "> "+r.Context)
	}
	for _, p := range []phase{{name: clarifying, part: func(s *Seat) *string { return &s.Doubts }},
		{name: answering, part: func(s *Seat) *string { return &s.Answer }}, {name: reviewing, part: func(s *Seat) *string { return &s.Review }}} {
		for _, seat := range r.Seats {
			if said := *p.part(&seat); said != "" {
				parts = append(parts, fmt.Sprintf("## %s: %s (%s)", p.name.In(language), seat.Letter, seat.Model), said)
			}
		}
	}
	return strings.Join(append(parts, "## "+summing.In(language, r.Chair), r.Report(language)), "\n\n")
}
