package e2e

import (
	"fmt"
	"testing"
)

func weatherAt(s *site) string {
	return fmt.Sprintf(`services: {wttr: {baseUrl: "%s/wttr"}, openMeteo: {baseUrl: "%[1]s"}, geocoding: {baseUrl: "%[1]s"}}`, s.URL)
}

func TestWeatherTriggersInThreeLanguages(t *testing.T) {
	s := newSite(t)
	s.replay(t, "/wttr/*", "wttr/j1.json")
	s.replay(t, "/wttr/北京", "wttr/j1-wrapped-in-data.json")
	h := newChatHome(t, "", weatherAt(s), `weather: {home: "Heideck"}`)
	h.gateway()
	for message, wants := range map[string][]string{
		"What's the weather?":                 {"Heideck, Germany", "Now (3 Apr 22:37)\n☁️ overcast · 9 °C · feels like 8 °C\nhumidity 58% · wind 8 km/h", "Friday 3 Apr", "1 °C to 11 °C", "Sunday 5 Apr"},
		"¿Cómo está el clima en Mérida, Yuc?": {"Mérida, Yuc (Heideck, Germany)", "nublado", "humedad 58%", "viernes 3 abr", "lluvia 100%"},
		"weather in San José tomorrow":        {"San José (Heideck, Germany)\n\nSaturday 4 Apr"},
		"el clima en San José para mañana":    {"San José (Heideck, Germany)\n\nsábado 4 abr"},
		"weather in San José on Tuesday":      {"San José (Heideck, Germany)\n\nThe forecast does not reach that far.\n\nNow"},
		"clima en Москва hoy":                 {"Москва (", "Ahora"},
		"明天北京天气怎么样":                           {"北京 (Heideck, Germany)\n\n周六 4月4日", "降雨概率"},
		"北京后天的天气怎么样？":                         {"北京 (Heideck, Germany)\n\n周日 4月5日"},
		"这周六北京天气怎么样":                          {"北京 (Heideck, Germany)\n\n周六 4月4日"},
		"今天天气怎么样":                             {"Heideck, Germany\n\n现在"},
	} {
		has(t, h.ask(letter{From: memberID, Text: message}).Text, wants...)
	}
	equal(t, s.visited("/wttr/"), 5)
	equal(t, len(h.model.Requests()), 0)
	equal(t, h.turn("你好，今天天气怎么样？").ModelCalls, 1)

	var job struct{ ID string }
	h.json(&job, "cron", "add", "--name", "w", "--every", "24h", "--message", "weather", "--announce", "--channel", "telegram", "--to", fmt.Sprint(ownerID))
	h.ok("cron", "run", job.ID)
	has(t, h.await(ownerID, 1)[0].Text, "Heideck, Germany")
	equal(t, len(h.model.Requests()), 1)
}

func TestWeatherFallsBackAndThenAnswersFromItsCache(t *testing.T) {
	s := newSite(t)
	s.serve("/wttr/*", "Unknown location; please try ~52.2,6.8")
	s.replay(t, "/search", "open-meteo/geocoding-enschede.json")
	s.replay(t, "/forecast", "open-meteo/forecast-toronto.json")
	h := newHome(t, weatherAt(s))
	has(t, h.fails(1, "weather"), "weather.home")
	has(t, h.fails(1, "weather", "Lima", "--day", "someday"), "is not a day")
	has(t, h.ok("weather", "Enschede"), "Enschede, ", "overcast · 0 °C · feels like -5 °C\nwind 21 km/h", "Thursday 5 Mar", "snow · -1 °C to 4 °C\nrain 69%", "CC BY 4.0")
	equal(t, s.visited("latitude=52.21833&longitude=6.89583"), 1)
	s.replay(t, "/forecast", "open-meteo/forecast-melbourne.json")
	has(t, h.ok("weather", "a/b?c"), "7 °C to 18 °C")
	equal(t, s.visited("/wttr/a%2Fb%3Fc?format=j1"), 1)

	h.count(`UPDATE weather_reports SET report = json_set(report, '$.fetched', '2020-02-02T12:00:00Z') RETURNING 1`)
	s.serve("/forecast", `{"error": true}`)
	h.configure(weatherAt(s), `weather: {units: "imperial"}`)
	has(t, h.ok("weather", "ENSCHEDE"), "No service answered. This report is from 2020-02-0", "33 °F")
	has(t, h.fails(1, "weather", "Lima"), "no earlier report for Lima")
	s.serve("/search", `{}`)
	has(t, h.fails(1, "weather", "Atlantis"), "no place called")
}
