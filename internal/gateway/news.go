package gateway

import (
	"pinza/internal/pack"
	"pinza/internal/pack/news"
)

func (g *Gateway) newsCommands(s *settings) pack.Set {
	return news.Desk{Config: s.News, DB: g.db, Digests: &g.replies, Locks: &g.fetching, Browser: g.profile(s, "", s.Tools.Web.Fetch.Policy)}.Commands()
}
