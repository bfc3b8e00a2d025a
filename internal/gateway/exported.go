package gateway

import (
	"slices"

	"pinza/internal/export"
	"pinza/internal/mailbox"
	"pinza/internal/model"
	"pinza/internal/pack/decks"
	"pinza/internal/pack/events"
	"pinza/internal/pack/news"
	"pinza/internal/pack/pokedex"
	"pinza/internal/pack/weather"
	"pinza/internal/schedule"
	"pinza/internal/session"
)

// exportedTables returns what `pinza sync postgres` copies.
func exportedTables() []export.Table {
	return slices.Concat(
		model.Exported(),
		news.Exported(),
		weather.Exported(),
		pokedex.Exported(),
		events.Exported(),
		decks.Exported(),
		schedule.Exported(),
		mailbox.Exported(),
		session.Exported(),
	)
}
