package feed

import (
	"net/url"
	"slices"
	"strings"
)

// trackers start the parameters that only tell who followed a link from where.
var trackers = []string{"utm_", "at_", "wt_mc=", "maca=", "traffic_source=", "fbclid=", "CMP="}

func isTracker(parameter string) bool {
	return slices.ContainsFunc(trackers, func(start string) bool { return strings.HasPrefix(parameter, start) })
}

// Untracked returns an address without its tracking parameters and its fragment.
func Untracked(address string) string {
	address, _, _ = strings.Cut(address, "#")
	base, query, _ := strings.Cut(address, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), isTracker)
	return strings.TrimSuffix(base+"?"+strings.Join(kept, "&"), "?")
}

// Key is the same for every spelling of an article's address, and empty for none.
func Key(address string) string {
	u, err := url.Parse(Untracked(address))
	if err != nil || address == "" {
		return ""
	}
	return strings.TrimPrefix(strings.ToLower(u.Host), "www.") + strings.TrimSuffix(u.Path, "/") + "?" + u.RawQuery
}
