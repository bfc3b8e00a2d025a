package prompt

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func sample() Input {
	return Input{
		Name: "Healer", Tools: []string{"read", "exec"}, Owners: []string{"telegram:123"}, Private: true,
		Workspace: "/home/ana/workspace", Timezone: "America/Mexico_City",
		Skills: []Skill{
			{Name: "weather", Description: "Forecasts <hourly> & daily", Location: "/skills/weather/SKILL.md"},
			{Name: "news", Description: "Noticias de México", Location: "/skills/news/SKILL.md"},
		},
		Files:   []File{{"AGENTS.md", "Primero. " + strings.Repeat("规则", 30) + " Último."}, {"USER.md", ""}, {"HEARTBEAT.md", "- backups"}},
		Runtime: Runtime{"nas", "linux/arm64", "go1.26", "ollama/qwen"},
		Limits:  Limits{File: 40},
	}
}

func TestGolden(t *testing.T) {
	for name, change := range map[string]func(*Input){
		"full":    func(*Input) {},
		"minimal": func(in *Input) { in.Mode = Minimal },
		"none":    func(in *Input) { in.Mode = None },
		"group":   func(in *Input) { in.Private, in.Extra = false, "Answer only about failures." },
		"empty":   func(in *Input) { *in = Input{} },
	} {
		in, path := sample(), "testdata/"+name+".golden"
		change(&in)
		got := Build(in).Text + "\n"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); got != string(want) {
			t.Errorf("%s (%v) differs; -update rewrites it:\n%s", path, err, got)
		}
	}
}

func TestSkillsOverBudgetLoseWordsAndThenTheLastOnes(t *testing.T) {
	in := sample()
	in.Skills = nil
	for i := range 400 {
		in.Skills = append(in.Skills, Skill{Name: fmt.Sprint("s", 999-i), Description: strings.Repeat("word ", 200), Location: "/l"})
	}
	p := Build(in)
	if len(p.Text) > 20_000 || p.Skills[0].Injected == 0 || p.Skills[399].Injected != 0 || !strings.Contains(p.Text, "more skills did not fit") {
		t.Errorf("%d bytes; first %+v, last %+v", len(p.Text), p.Skills[0], p.Skills[399])
	}
}
