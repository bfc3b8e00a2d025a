package telegram

import "context"

// Check asks Telegram whether it knows the bot. It takes no update from whoever polls.
func (b *Bot) Check(ctx context.Context) error {
	if err := b.call(ctx, "getMe", struct{}{}, new(user)); err != nil {
		return b.explain(ctx, err)
	}
	return nil
}
