package model

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pinza/internal/lang"
	"pinza/internal/text"
)

// A Failure is a kind of error, which decides what is tried next.
type Failure string

// The kinds of failure.
const (
	Unreachable Failure = "unreachable" // no connection
	Unavailable Failure = "unavailable" // a 5xx, or a stream that broke
	Silent      Failure = "timeout"
	RateLimited Failure = "rate_limited"
	Denied      Failure = "denied" // the key
	Billing     Failure = "billing"
	NotFound    Failure = "not_found"
	Overflow    Failure = "overflow" // the request does not fit the window
	BadRequest  Failure = "bad_request"
	Empty       Failure = "empty"
	Unusable    Failure = "misconfigured"
)

// An Error is a failed call.
type Error struct {
	Kind       Failure
	Model      string
	Status     int           // HTTP; 0 if there was none
	RetryAfter time.Duration // 0 if the server did not say
	Window     int           // with Overflow: the model's window, as far as known
	// Detail may quote the server, so it goes to the log and never to a chat.
	// With Unusable it is our own words.
	Detail string
}

func (e *Error) Error() string {
	s := fmt.Sprintf("%s: %s", e.Model, e.Kind)
	if e.Status != 0 {
		s += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	return strings.TrimPrefix(strings.TrimSuffix(s+": "+e.Detail, ": "), ": ")
}

// Explain tells a person what went wrong and what to do.
func (e *Error) Explain(c lang.Code) string {
	var p lang.Phrase
	switch e.Kind {
	case Unreachable:
		p = lang.Phrase{EN: "I cannot reach %s. Check that its server is running and that its baseUrl is right.", ES: "No puedo conectar con %s. Revisa que su servidor esté encendido y que su baseUrl sea correcta.", ZH: "无法连接 %s。请确认服务器已启动且 baseUrl 正确。"}
	case Silent:
		p = lang.Phrase{EN: "%s stopped answering. If it is just slow, raise its provider's timeoutSeconds.", ES: "%s dejó de responder. Si solo es lento, sube el timeoutSeconds de su proveedor.", ZH: "%s 没有响应。如果只是较慢，请调高其提供方的 timeoutSeconds。"}
	case RateLimited:
		p = lang.Phrase{EN: "%s is over its rate limit. Try again in a while.", ES: "%s superó su límite de uso. Inténtalo en un rato.", ZH: "%s 已达到速率限制，请稍后再试。"}
	case Denied:
		p = lang.Phrase{EN: "%s refused the API key. Check its provider's apiKey.", ES: "%s rechazó la clave. Revisa el apiKey de su proveedor.", ZH: "%s 拒绝了 API 密钥。请检查其提供方的 apiKey。"}
	case Billing:
		p = lang.Phrase{EN: "%s is out of credit. Check the billing of that account.", ES: "%s se quedó sin saldo. Revisa la facturación de esa cuenta.", ZH: "%s 余额不足。请检查该账户的账单。"}
	case NotFound:
		p = lang.Phrase{EN: "The server does not have %s. Check the model's name and baseUrl, or download it there.", ES: "El servidor no tiene %s. Revisa el nombre del modelo y baseUrl, o descárgalo allí.", ZH: "服务器上没有 %s。请检查模型名称和 baseUrl，或先下载该模型。"}
	case Overflow:
		p = lang.Phrase{EN: "This does not fit the context window of %s. Send less, raise its contextWindow, or see /context for what fills it.", ES: "Esto no cabe en la ventana de contexto de %s. Envía menos, sube su contextWindow o mira en /context qué la llena.", ZH: "内容超出了 %s 的上下文窗口。请缩短内容、调高 contextWindow，或用 /context 查看占用情况。"}
	case BadRequest:
		p = lang.Phrase{EN: "%s rejected the request. `pinza logs` has its reason.", ES: "%s rechazó la petición. El motivo está en `pinza logs`.", ZH: "%s 拒绝了请求。原因见 `pinza logs`。"}
	case Empty:
		p = lang.Phrase{EN: "%s gave an empty answer, twice. Try again, or pick another with /model.", ES: "%s respondió en blanco dos veces. Inténtalo de nuevo o elige otro con /model.", ZH: "%s 连续两次返回空内容。请重试，或用 /model 更换模型。"}
	case Unusable:
		return lang.Phrase{EN: "I cannot use %s: %s.", ES: "No puedo usar %s: %s.", ZH: "无法使用 %s：%s。"}.In(c, e.Model, e.Detail)
	default:
		p = lang.Phrase{EN: "%s is failing right now. Try again; `pinza logs` has the details.", ES: "%s está fallando. Inténtalo de nuevo; los detalles están en `pinza logs`.", ZH: "%s 目前出错。请重试；详情见 `pinza logs`。"}
	}
	return p.In(c, e.Model)
}

// Classify turns a server's refusal into an Error. The status decides; the
// body only tells apart what servers put under the same status. An error in
// mid-stream has status 0.
func Classify(status int, header http.Header, body string) *Error {
	e := &Error{Status: status, RetryAfter: retryAfter(header), Detail: text.Line(body, 500)}
	body = strings.ToLower(body)
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if strings.Contains(body, phrase) {
				return true
			}
		}
		return false
	}
	switch {
	case status == http.StatusPaymentRequired,
		status == http.StatusForbidden && says("budget", "credit", "quota", "billing", "limit exceeded", "spending"),
		says("insufficient_quota", "credit balance", "insufficient balance", "budget_exceeded"):
		e.Kind = Billing
	case status == http.StatusUnauthorized, status == http.StatusForbidden, says("api_key_invalid", "incorrect api key"):
		e.Kind = Denied
	case status == http.StatusTooManyRequests:
		e.Kind = RateLimited
	case status == http.StatusRequestEntityTooLarge,
		says("context_length", "context length", "context size", "context window", "prompt is too long", "maximum prompt length", "input token count"):
		e.Kind = Overflow
	case status == http.StatusNotFound:
		e.Kind = NotFound
	case status >= 300 && status < 500 && status != http.StatusRequestTimeout && status != http.StatusConflict:
		e.Kind = BadRequest
	default:
		e.Kind = Unavailable
	}
	return e
}

func retryAfter(header http.Header) time.Duration {
	const longest = 24 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), longest)
	}
	return 0
}
