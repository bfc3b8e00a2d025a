package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/mailbox"
	"pinza/internal/store"
)

// backoff is how long a job rests after each failure in a row.
var backoff = [...]time.Duration{30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

const (
	// oneShotRetries is how often a one-shot that fails is given another slot.
	oneShotRetries = 3
	// A job that will be tried again within mendsSoon gets three tries before the
	// owner hears of it. No job is complained of twice within alertGap.
	mendsSoon, alertGap = 30 * time.Minute, time.Hour
)

var (
	jobFailed = lang.Phrase{
		EN: "⚠️ The job “%s” failed: %s\nSee `pinza cron runs --id %s`. I will not repeat this while it keeps failing.",
		ES: "⚠️ La tarea «%s» falló: %s\nMira `pinza cron runs --id %s`. No lo repetiré mientras siga fallando.",
		ZH: "⚠️ 任务“%s”失败：%s\n请查看 `pinza cron runs --id %s`。持续失败期间不再重复提醒。",
	}
	notDelivered = lang.Phrase{
		EN: "⚠️ The job “%s” ran, but its output was not delivered: %s\nSee `pinza cron runs --id %s`.",
		ES: "⚠️ La tarea «%s» se ejecutó, pero su resultado no se entregó: %s\nMira `pinza cron runs --id %s`.",
		ZH: "⚠️ 任务“%s”已运行，但结果未能送达：%s\n请查看 `pinza cron runs --id %s`。",
	}
)

// finish records the run's outcome and what follows from it for the job.
// stopped means that a failure ended the run.
func (r *run) finish(stopped bool) {
	r.summarize()
	var alert *mailbox.Letter
	stored := r.persist(func(tx *store.Tx) error {
		var steps any
		if r.job.Steps != nil {
			steps = store.JSON{V: r.Steps}
		}
		err := tx.Exec(`UPDATE job_runs SET finished_at = ?, status = ?, reason = ?, output = ?, delivery = ?, delivery_error = ?, steps = ?, definition = NULL WHERE id = ?`,
			time.Now().UnixMilli(), r.Status, r.Reason, r.Output, r.Delivery, r.DeliveryError, steps, r.ID)
		if r.routine && !r.byHand {
			err = cmp.Or(err, fold(tx, r.Job, r.ID))
		}
		if err == nil {
			alert, err = r.reckon(tx, stopped)
		}
		return err
	})
	if !stored {
		return
	}
	if !r.routine {
		r.log.Info("job", "id", r.Job, "run", r.ID, "status", r.Status, "reason", r.Reason, "ms", time.Since(r.Started).Milliseconds())
	}
	r.send(alert)
	if r.Delivery == mailbox.Pending {
		r.Settled(LetterPrefix(r.ID))
	}
	if r.job.Schedule.Kind == At {
		r.Wake()
	}
}

// summarize makes the run's outcome of its steps'.
func (r *run) summarize() {
	if r.job.Steps == nil {
		r.Outcome = r.Steps[0].Outcome
		return
	}
	r.Status = OK
	var reasons, outputs []string
	for i, step := range r.Steps {
		if step.Status == "" {
			r.Steps[i].Status, r.Steps[i].Reason = Skipped, "an earlier step failed"
		}
		if step.Failed() {
			r.Status = step.Status
			reasons = append(reasons, step.Name+": "+step.Reason)
		}
		if step.Output != "" {
			outputs = append(outputs, step.Output)
		}
		r.Delivery = worse(r.Delivery, step.Delivery)
		r.DeliveryError = cmp.Or(r.DeliveryError, step.DeliveryError)
	}
	r.Reason, r.Output = strings.Join(reasons, "; "), strings.Join(outputs, "\n\n")
}

// worse returns the delivery status that says most about two together.
func worse(a, b string) string {
	order := []string{Unasked, Silent, mailbox.Sent, mailbox.Failed, mailbox.Pending}
	return order[max(slices.Index(order, a), slices.Index(order, b), 0)]
}

// reckon updates the job after a run, and returns the alert that it has posted, if any.
func (r *run) reckon(tx *store.Tx, stopped bool) (*mailbox.Letter, error) {
	found, err := entries(tx, `WHERE id = ?`, r.Job)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0 && r.job.Origin == Hook && r.Failed(): // a webhook's run has no job
		return r.alert(tx, fmt.Sprint("hooks:", time.Now().Truncate(alertGap).Unix()), jobFailed, r.record, r.Reason)
	case len(found) == 0:
		return nil, nil
	}
	e := &found[0]
	spent := e.Schedule.Kind == At && e.Next.IsZero() && !r.byHand
	switch {
	case r.Failed():
		return r.reckonFailure(tx, e, spent, stopped)
	case spent && !e.Keep:
		return nil, e.remove(tx)
	case r.Status == Skipped && !spent:
		return nil, nil
	}
	e.Failures, e.restUntil, e.told = 0, time.Time{}, false
	return nil, e.save(tx)
}

// reckonFailure backs the job off, and tells the owner when that is due. spent
// means that it is a one-shot whose slot this was.
func (r *run) reckonFailure(tx *store.Tx, e *Entry, spent, stopped bool) (*mailbox.Letter, error) {
	now := time.Now()
	e.Failures++
	switch rest := backoff[min(e.Failures, len(backoff))-1]; {
	case r.byHand:
	case spent && e.Enabled && e.Failures <= oneShotRetries && r.job.Steps == nil && r.Reason != errCutOff.Error():
		e.Next = now.Add(rest)
	case stopped && !spent: // one dead source must not cost the others their slots
		e.restUntil = r.Slot.Add(rest)
	}
	mayMend := e.Failures < 3 && e.Payload.Kind != Command && !e.Next.IsZero() && e.Next.Sub(now) <= mendsSoon
	if e.told || mayMend || now.Sub(e.alerted) < alertGap {
		return nil, e.save(tx)
	}
	e.told, e.alerted = true, now
	letter, err := r.alert(tx, "", jobFailed, r.record, r.Reason)
	return letter, cmp.Or(err, e.save(tx))
}

// alert posts a letter for the owner, unless its key was used before.
func (s *Scheduler) alert(tx *store.Tx, key string, phrase lang.Phrase, r Run, reason string) (*mailbox.Letter, error) {
	letter := s.host.Alert(phrase.In(s.host.Setup().Language, r.Name, reason, r.Job))
	letter.Key = key
	return &letter, mailbox.Enqueue(tx, &letter)
}

func (s *Scheduler) send(alert *mailbox.Letter) {
	if alert != nil && alert.ID != 0 {
		s.host.Send(*alert)
	}
}

// LetterPrefix starts the key of each of a run's letters.
func LetterPrefix(run int64) string { return fmt.Sprintf("job:%d:", run) }

func stepPrefix(run int64, step int) string { return fmt.Sprint(LetterPrefix(run), step, ":") }

// Settled is told the key of each letter that has been sent or given up on.
func (s *Scheduler) Settled(key string) {
	var id int64
	if _, err := fmt.Sscanf(key, "job:%d:", &id); err != nil {
		return
	}
	if err := s.settle(id); err != nil {
		s.log.Warn("a job's delivery was not recorded", "run", id, "error", err)
	}
}

// settle notes how a finished run's letters have fared, and alerts the owner
// if one failed, unless that of the run before did too.
func (s *Scheduler) settle(id int64) error {
	var alert *mailbox.Letter
	err := s.db.Write(func(tx *store.Tx) error {
		var r Run
		var before string
		found, err := store.Get(context.Background(), tx, append(r.columns(), &before), `SELECT `+runColumns+`,
			coalesce((SELECT delivery FROM job_runs WHERE job = r.job AND id < r.id AND delivery IN ('sent', 'failed') ORDER BY id DESC LIMIT 1), '')
			FROM job_runs r WHERE id = ? AND delivery = 'pending'`, id)
		if !found || err != nil {
			return err
		}
		if err = r.follow(tx, LetterPrefix(id)); err != nil || r.Delivery == mailbox.Pending {
			return err
		}
		for i := range r.Steps {
			err = cmp.Or(err, r.Steps[i].follow(tx, stepPrefix(id, i)))
		}
		if r.Delivery == mailbox.Failed && before != mailbox.Failed && err == nil {
			alert, err = s.alert(tx, "", notDelivered, r, r.DeliveryError)
		}
		return cmp.Or(err, tx.Exec(`UPDATE job_runs SET delivery = ?, delivery_error = ?, steps = nullif(?, 'null') WHERE id = ?`,
			r.Delivery, r.DeliveryError, store.JSON{V: r.Steps}, id))
	})
	if err == nil {
		s.send(alert)
	}
	return err
}

// follow makes a pending delivery that of the letters whose keys start with prefix.
func (o *Outcome) follow(tx *store.Tx, prefix string) error {
	if o.Delivery != mailbox.Pending {
		return nil
	}
	letters, err := mailbox.Deliveries(tx, prefix)
	o.Delivery = mailbox.Sent
	if o.DeliveryError != "" { // one of its targets could not be addressed
		o.Delivery = mailbox.Failed
	}
	for _, d := range letters {
		o.Delivery = worse(o.Delivery, d.State)
		if d.State == mailbox.Failed {
			o.DeliveryError = cmp.Or(o.DeliveryError, d.Reason)
		}
	}
	return err
}
