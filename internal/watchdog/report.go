package watchdog

import (
	"context"
	"fmt"
	"os"
	"time"

	"pinza/internal/lang"
)

var (
	alert = lang.Phrase{
		EN: "⚠️ Pinza on %s: %s is failing (incident %d).\n%s",
		ES: "⚠️ Pinza en %s: %s está fallando (incidente %d).\n%s",
		ZH: "⚠️ %s 上的 Pinza：%s 出现故障（事件 %d）。\n%s",
	}
	allClear = lang.Phrase{
		EN: "✅ Pinza on %s: %s works again (incident %d, %v).",
		ES: "✅ Pinza en %s: %s vuelve a funcionar (incidente %d, %v).",
		ZH: "✅ %s 上的 Pinza：%s 已恢复（事件 %d，历时 %v）。",
	}
	finding = lang.Phrase{
		EN: "🔎 Pinza on %s: diagnosis of %s (incident %d).\n%s",
		ES: "🔎 Pinza en %s: diagnóstico de %s (incidente %d).\n%s",
		ZH: "🔎 %s 上的 Pinza：%s 的诊断结果（事件 %d）。\n%s",
	}
	repairedBy = map[Step]lang.Phrase{
		RestartPart:    {EN: " I restarted it.", ES: " Lo reinicié.", ZH: "已将其重启。"},
		RunFix:         {EN: " I ran its fix.", ES: " Ejecuté su arreglo.", ZH: "已运行其修复命令。"},
		ClearCaches:    {EN: " I cleared caches.", ES: " Vacié las cachés.", ZH: "已清理缓存。"},
		WakeGateway:    {EN: " I resumed the gateway.", ES: " Reanudé el gateway.", ZH: "已恢复网关进程。"},
		RestartGateway: {EN: " I restarted the gateway.", ES: " Reinicié el gateway.", ZH: "已重启网关。"},
	}
)

// stale is how long after an incident's end its messages are still worth sending.
const stale = 3 * 24 * time.Hour

// report sends what the owner has not been told, in order. What no route takes waits for the next pass.
func (w *Watchdog) report(ctx context.Context, failing []string) {
	_, language := w.Settings()
	host, _ := os.Hostname()
	reachable := true
	tell := func(in *Incident, told *bool, kind string, text func() string) {
		if *told || !reachable {
			return
		}
		key := fmt.Sprintf("incident:%d:%d:%s", in.ID, in.Started.Unix(), kind)
		err := w.Tell(ctx, key, text(), failing)
		if err == nil {
			*told = true
			w.save()
			return
		}
		reachable = false
		if err.Error() != w.untold {
			w.untold = err.Error()
			w.Log.Error("the owner could not be told", "error", err)
		}
	}
	for _, in := range w.journal.Incidents {
		if !in.Ended.IsZero() && time.Since(in.Ended) > stale {
			continue
		}
		tell(in, &in.Alerted, "alert", func() string { return alert.In(language, host, in.Check, in.ID, in.Detail) })
		if in.Finding != "" {
			tell(in, &in.Explained, "finding", func() string { return finding.In(language, host, in.Check, in.ID, in.Finding) })
			in.Remembered = in.Remembered || w.Remember(ctx, *in) == nil
		}
		if !in.Ended.IsZero() {
			tell(in, &in.Cleared, "clear", func() string {
				return allClear.In(language, host, in.Check, in.ID, in.Ended.Sub(in.Started).Round(time.Second)) + repairedBy[in.RepairedBy].In(language)
			})
		}
	}
}
