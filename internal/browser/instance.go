package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"pinza/internal/disk"
	"pinza/internal/text"
)

const (
	startTimeout = 90 * time.Second
	closeTimeout = 10 * time.Second // then it is killed
)

// An instance is one profile's browser.
type instance struct {
	Profile
	dir string

	life    context.Context // ends when it is told to quit, or has died
	quit    context.CancelFunc
	started chan struct{} // once closed, the next four are set
	err     error
	root    context.Context
	proxy   *proxy
	pid     int
	gone    chan struct{}

	users int // these three are under the pool's lock
	used  time.Time
	idle  *time.Timer

	mu     sync.Mutex
	tabs   []*Tab
	opened int // how many tabs it has ever had
}

// run is the browser's whole life.
func (in *instance) run() {
	kill, err := in.start()
	defer kill()
	if err != nil {
		in.err = fmt.Errorf("the browser did not start: %w", err)
		in.quit()
	}
	close(in.started)
	if err != nil {
		return
	}
	select {
	case <-in.root.Done():
		in.quit()
	case <-in.life.Done():
		ctx, cancel := context.WithTimeout(in.root, closeTimeout)
		defer cancel()
		defer context.AfterFunc(ctx, kill)()
		in.saveCookies(ctx)
		_ = chromedp.Cancel(ctx) // politely, so that it writes its profile
	}
}

// start returns, even with an error, what ends all that it began.
func (in *instance) start() (kill func(), err error) {
	allocator, free, err := in.allocator()
	if err != nil {
		return func() {}, err
	}
	quiet := func(string, ...any) {} // it complains of every event newer than itself
	options := []chromedp.ContextOption{chromedp.WithErrorf(quiet), chromedp.WithLogf(quiet)}
	if in.cdpURL() != "" {
		options = append(options, in.ownContext())
	}
	root, cancel := chromedp.NewContext(allocator, options...)
	in.root = root
	kill = sync.OnceFunc(func() {
		cancel()
		free()
		in.proxy.close()
	})
	limit, stop := context.WithTimeout(in.life, startTimeout)
	defer stop()
	defer context.AfterFunc(limit, kill)()
	if err := chromedp.Do(root); err != nil {
		return kill, fmt.Errorf("%s", text.Line(text.Tail(err.Error(), 400), 400))
	}
	if process := chromedp.FromContext(root).Browser.Process(); process != nil {
		in.pid = process.Pid
		// After a crash its helpers may live on.
		context.AfterFunc(root, func() { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) })
	}
	in.restoreCookies(root)
	return kill, refuseDownloads(root)
}

func (in *instance) allocator() (_ context.Context, free func(), err error) {
	var path string
	if in.cdpURL() == "" {
		if path, err = in.Config.executable(); err != nil {
			return nil, nil, err
		}
	}
	if err := os.MkdirAll(in.dir, 0o700); err != nil {
		return nil, nil, err
	}
	if in.proxy, err = listen(in.Policy); err != nil {
		return nil, nil, err
	}
	if path == "" {
		ctx, free := remote.NewAllocator(context.Background(), in.cdpURL())
		return ctx, free, nil
	}
	// The state folder has one owner, so a lock here is from a crash or another host name.
	_ = os.Remove(filepath.Join(in.dir, "SingletonLock"))
	ctx, free := chromedp.NewExecAllocator(context.Background(), in.options(path)...)
	return ctx, free, nil
}

// Without this, Chromium would reach this machine's own addresses past the proxy.
const bypassNothing = "<-loopback>"

// nowhere is given as the address of Google's services, and the proxy drops it.
const nowhere = "pinza.invalid"

func (in *instance) options(path string) []chromedp.ExecAllocatorOption {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.UserDataDir(in.dir), chromedp.WindowSize(1280, 900), chromedp.NoInheritEnv,
		chromedp.Flag("disable-popup-blocking", false),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }))
	for _, name := range []string{"PATH", "HOME", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"} {
		if value := os.Getenv(name); value != "" {
			options = append(options, chromedp.Env(name+"="+value))
		}
	}
	if in.Config.Headless != nil && !*in.Config.Headless {
		options = append(options, chromedp.VisibleWindow)
	}
	if in.Config.NoSandbox {
		options = append(options, chromedp.NoSandbox)
	}
	for _, arg := range slices.Concat([]string{
		"disable-gpu", "disable-component-update", "disable-domain-reliability", "no-pings", "disk-cache-size=50000000",
		"disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,NetworkTimeServiceQuerying,BackForwardCache,HttpsUpgrades," +
			"PreconnectToSearch,AimEnabled,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
		"gaia-url=https://" + nowhere, "gcm-checkin-url=https://" + nowhere, "component-updater=url-source=https://" + nowhere, "google-base-url=https://" + nowhere,
	}, in.Config.ExtraArgs, []string{
		"proxy-server=" + in.proxy.address, "proxy-bypass-list=" + bypassNothing,
		"webrtc-ip-handling-policy=disable_non_proxied_udp", "force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	}) {
		if name, value, has := strings.Cut(strings.TrimLeft(arg, "-"), "="); has {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	return options
}

// ownContext opens a tab apart from all others, and behind the proxy even in a
// browser that was started without it.
func (in *instance) ownContext() chromedp.ContextOption {
	return chromedp.WithNewBrowserContext(func(p *target.CreateBrowserContextParams) {
		p.ProxyServer, p.ProxyBypassList = in.proxy.address, bypassNothing
	})
}

func refuseDownloads(ctx context.Context) error {
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: chromedp.FromContext(ctx).BrowserContextID})
	return err
}

func (in *instance) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	_, err := cdp.Call(ctx, chromedp.FromContext(in.root).Browser, browser.GetVersion, cdp.Empty{})
	return err
}

// A jar carries cookies over a close. Chromium keeps no session cookie, so
// without it a pause of minutes would end a login.
type jar struct {
	Cookies jsonv2.Value         `json:"cookies,omitzero"`
	Context cdp.BrowserContextID `json:"browserContextId,omitzero"`
}

func (in *instance) jarFile() string { return filepath.Join(in.dir, "pinza-cookies.json") }

func (in *instance) saveCookies(ctx context.Context) {
	c := chromedp.FromContext(ctx)
	var saved jar
	if c.Browser.Call(ctx, "Storage.getCookies", jar{Context: c.BrowserContextID}, &saved) == nil {
		_ = disk.Write(in.jarFile(), saved.Cookies, 0o600) // at worst, someone logs in again
	}
}

func (in *instance) restoreCookies(ctx context.Context) {
	if cookies, err := os.ReadFile(in.jarFile()); err == nil {
		c := chromedp.FromContext(ctx)
		_ = c.Browser.Call(ctx, "Storage.setCookies", jar{cookies, c.BrowserContextID}, nil)
		_ = os.Remove(in.jarFile()) // after a crash, it would undo a logout
	}
}
