package telegramtest

import "fmt"

// buttonsOf returns each button's data by its label.
func buttonsOf(call Call) map[string]string {
	markup, _ := call.Params["reply_markup"].(Object)
	rows, _ := markup["inline_keyboard"].([]any)
	buttons := map[string]string{}
	for _, row := range rows {
		for _, b := range row.([]any) {
			buttons[b.(Object)["text"].(string)] = b.(Object)["callback_data"].(string)
		}
	}
	return buttons
}

// Press has a person tap the button of a message that has the given label.
func (s *Server) Press(p Posted, from int64, label string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	under := s.encode(Message{ID: p.ID, From: p.Chat, Chat: p.Chat, Topic: p.Topic, Text: p.Text})
	under["from"] = p.bot.user()
	p.bot.pushUpdate("callback_query", Object{"id": fmt.Sprint(s.nextID()), "chat_instance": "1", "message": under, "data": p.Buttons[label],
		"from": Object{"id": from, "is_bot": false, "first_name": fmt.Sprint("User", from)}})
}
