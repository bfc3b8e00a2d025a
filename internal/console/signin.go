package console

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"pinza/internal/lang"
)

// Failed sign-ins that are let through in one attemptWindow: from one address, and from all.
const (
	maxAttempts, maxAllAttempts = 5, 50
	attemptWindow               = time.Minute
)

type attempts struct {
	mu    sync.Mutex
	since time.Time
	by    map[string]int
	all   int
}

// try runs check unless there have been too many failures.
func (a *attempts) try(from string, check func() bool) (tried, passed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.since) > attemptWindow {
		a.since, a.by, a.all = time.Now(), map[string]int{}, 0
	}
	if a.by[from] >= maxAttempts || a.all >= maxAllAttempts {
		return false, false
	}
	passed = check()
	if !passed {
		a.by[from]++
		a.all++
	}
	return true, passed
}

// cookieName has the port, since cookies do not keep two gateways on one machine apart.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "pinza" + port
}

func (c *Console) knows(r *http.Request) bool {
	cookie, err := r.Cookie(cookieName(r))
	return err == nil && c.holds(r.Context(), c.DB, visit, cookie.Value)
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{Name: cookieName(r), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https:")})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (c *Console) admit(w http.ResponseWriter, r *http.Request) {
	key, err := c.issue(visit)
	if err != nil {
		http.Error(w, "The sign-in could not be stored; check the disk.", http.StatusInternalServerError)
		return
	}
	setCookie(w, r, key, int(visit.life.Seconds()))
}

// signInByTicket has no limit on attempts: a ticket cannot be guessed, and so
// nobody can lock the owner out.
func (c *Console) signInByTicket(w http.ResponseWriter, r *http.Request) {
	switch key := r.URL.Query().Get("ticket"); {
	case r.Method == http.MethodGet && c.spend(r.Context(), ticket, key):
		c.admit(w, r)
	case key == "" || c.knows(r):
		http.Redirect(w, r, "/", http.StatusSeeOther)
	default:
		c.showSignIn(w, r, http.StatusUnauthorized, &usedLink)
	}
}

func (c *Console) signInBySecret(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 4096)
	_, secret, _ := c.Settings()
	from, _, _ := net.SplitHostPort(r.RemoteAddr)
	typed := strings.TrimSpace(r.PostFormValue("token"))
	isRight := func() bool { return secret != "" && subtle.ConstantTimeCompare([]byte(typed), []byte(secret)) == 1 }
	switch tried, passed := c.attempts.try(from, isRight); {
	case passed:
		c.admit(w, r)
	case tried:
		c.showSignIn(w, r, http.StatusUnauthorized, &wrongToken)
	default:
		w.Header().Set("Retry-After", fmt.Sprint(attemptWindow.Seconds()))
		c.showSignIn(w, r, http.StatusTooManyRequests, &tooMany)
	}
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(cookieName(r)); err == nil {
		c.spend(r.Context(), visit, cookie.Value)
	}
	setCookie(w, r, "", -1)
}

// language is the configured one, or else the browser's. The console has two.
func (c *Console) language(r *http.Request) lang.Code {
	if _, _, set := c.Settings(); set == "es" || set != "en" && strings.HasPrefix(r.Header.Get("Accept-Language"), "es") {
		return lang.Spanish
	}
	return lang.English
}

var (
	signIn    = lang.Phrase{EN: "Sign in", ES: "Entrar"}
	howToLink = lang.Phrase{
		EN: "On the server, run <code>pinza dashboard</code> for a link that signs you in. Or enter the gateway's token.",
		ES: "En el servidor, ejecuta <code>pinza dashboard</code> para obtener un enlace de acceso. O escribe el token del gateway.",
	}
	tokenLabel = lang.Phrase{EN: "Token or password", ES: "Token o contraseña"}
	wrongToken = lang.Phrase{EN: "That is not the token.", ES: "Ese no es el token."}
	usedLink   = lang.Phrase{EN: "That link has been used, or has expired.", ES: "Ese enlace ya se usó o caducó."}
	tooMany    = lang.Phrase{EN: "Too many attempts. Wait a minute, or use a link.", ES: "Demasiados intentos. Espera un minuto o usa un enlace."}
)

// showSignIn fills the page only with the phrases above.
func (c *Console) showSignIn(w http.ResponseWriter, r *http.Request, status int, trouble *lang.Phrase) {
	page, _ := public.ReadFile("public/signin.html")
	language, alert := c.language(r), ""
	if trouble != nil {
		alert = `<p class="notice bad" role="alert">` + trouble.In(language) + "</p>"
	}
	writePage(w, status, strings.NewReplacer("{lang}", string(language), "{signIn}", signIn.In(language), "{how}", howToLink.In(language),
		"{label}", tokenLabel.In(language), "{alert}", alert).Replace(string(page)))
}
