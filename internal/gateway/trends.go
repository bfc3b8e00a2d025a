package gateway

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"pinza/internal/control"
	"pinza/internal/mailbox"
	"pinza/internal/model"
)

// Trends returns the last days' answers and spending, the oldest first.
const Trends control.Op[TrendsRequest, TrendsReport] = "trends"

// A TrendsRequest asks for up to 30 days, today included.
type TrendsRequest struct{ Days int }

// A TrendsReport is days in the owner's zone.
type TrendsReport struct {
	Days []Day `json:"days"`
}

// A Day is one bar of each chart.
type Day struct {
	Date string `json:"date"` // its noon, with no zone, so that any browser shows that date
	mailbox.Answers
	CostUSD  float64 `json:"costUsd"`
	Unpriced int     `json:"unpricedCalls"`
}

func (g *Gateway) trends(ctx context.Context, req TrendsRequest) (r TrendsReport, err error) {
	if err := g.db.Flush(); err != nil {
		return r, err
	}
	now := time.Now().In(g.live.Load().settings.Agents.Defaults.Timezone.Location())
	r.Days = make([]Day, min(max(req.Days, 1), 30))
	var summing errgroup.Group
	summing.SetLimit(3) // which leaves one of the database's readers to the chats
	for i := range r.Days {
		summing.Go(func() (err error) {
			r.Days[i], err = g.day(ctx, time.Date(now.Year(), now.Month(), now.Day()+i+1-len(r.Days), 0, 0, 0, 0, now.Location()))
			return err
		})
	}
	return r, summing.Wait()
}

func (g *Gateway) day(ctx context.Context, start time.Time) (day Day, err error) {
	if known, ok := g.pastDays.Load(start.Unix()); ok {
		return known.(Day), nil
	}
	end := start.AddDate(0, 0, 1)
	day.Date = start.Format(time.DateOnly) + "T12:00:00"
	if day.Answers, err = (mailbox.Inbox{DB: g.db}).Answers(ctx, start, end); err != nil {
		return day, err
	}
	if day.CostUSD, day.Unpriced, err = (model.Ledger{DB: g.db}).Cost(ctx, start, end); err != nil {
		return day, err
	}
	if time.Since(end) > time.Hour { // its last turns have ended
		g.pastDays.Store(start.Unix(), day)
	}
	return day, nil
}
