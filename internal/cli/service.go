package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pinza/internal/config"
	"pinza/internal/disk"
	"pinza/internal/service"
	"pinza/internal/setup"
)

func (a *app) serviceCommand() *cobra.Command {
	var s service.Setup
	var dry bool
	subcommand := func(use, short string, run func(context.Context, service.Setup) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: noArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				if err := a.describeService(&s); err != nil {
					return err
				}
				switch installed, ok := service.Installed(s.State); {
				case ok && use != "install":
					s = installed
				case ok && (installed.System != s.System || installed.Manager != s.Manager) && !dry:
					return errors.New("it is installed as another kind of service; run `pinza service uninstall` first")
				}
				return run(cmd.Context(), s)
			},
		}
	}
	install := subcommand("install", "Install and start both services, or bring them up to date", func(ctx context.Context, s service.Setup) error {
		if !dry {
			return a.installService(ctx, s)
		}
		units, err := s.Units()
		for _, u := range units {
			printf("==> %s\n%s", u.Path, u.Text)
		}
		return err
	})
	install.Flags().BoolVar(&dry, "dry-run", false, "print the files, and change nothing")
	cmd := group("service", "Keep the gateway and the watchdog running, with systemd or launchd", install,
		subcommand("uninstall", "Stop and remove both services; your data stays", func(ctx context.Context, s service.Setup) error {
			if err := s.Uninstall(ctx); err != nil {
				return err
			}
			return a.showService(ctx, s)
		}),
		subcommand("status", "Say whether both services are installed and running", a.showService))
	flags := cmd.PersistentFlags()
	flags.BoolVar(&s.System, "system", false, "for the whole machine, which needs sudo; it still runs as you")
	flags.StringVar(&s.Manager, "manager", service.DefaultManager(), "systemd or launchd")
	flags.StringVar(&s.Root, "root", "", "with --system: install into the image at this path, and start nothing")
	return cmd
}

// describeService fills in whom and what the service runs. Under sudo, that is whoever ran sudo.
func (a *app) describeService(s *service.Setup) (err error) {
	if s.Root != "" && !s.System {
		return usagef("--root goes with --system")
	}
	s.Home = os.Getenv("HOME")
	s.State = string(a.state)
	s.User = strconv.Itoa(os.Getuid())
	if me, err := user.LookupId(s.User); err == nil {
		s.User = me.Username
	}
	if person, err := user.Lookup(os.Getenv("SUDO_USER")); s.System && err == nil {
		s.User, s.Home = person.Username, person.HomeDir
		if os.Getenv("PINZA_STATE_DIR") == "" {
			s.State = filepath.Join(s.Home, ".pinza")
		}
	}
	if s.Program, err = os.Executable(); err != nil {
		return err
	}
	// A link on the PATH, as a package manager makes, outlasts the version that it leads to.
	if link, _ := exec.LookPath("pinza"); filepath.IsAbs(link) && disk.Real(link) == disk.Real(s.Program) && !disk.Within(s.State, link) {
		s.Program = link
	}
	s.Env = map[string]string{"HOME": s.Home, "PINZA_STATE_DIR": s.State, "PATH": service.SearchPath(os.Getenv("PATH"), s.Home, s.Program)}
	for _, name := range []string{"PINZA_CACHE_DIR", "XDG_CACHE_HOME", "LANG", "TZ", "OLLAMA_HOST"} {
		if value := os.Getenv(name); value != "" {
			s.Env[name] = value
		}
	}
	return nil
}

func (a *app) installService(ctx context.Context, s service.Setup) error {
	state := setup.State(s.State)
	if _, err := os.Stat(state.Config()); err != nil && s.Home != os.Getenv("HOME") { // root must not come to own it
		return errors.New("run `pinza` once without sudo, so that " + s.State + " is yours")
	}
	if err := state.Create(); err != nil {
		return err
	}
	doc, err := config.Load(state.Config())
	if err != nil {
		return err
	}
	if err := s.Install(ctx); err != nil {
		return err
	}
	if err := s.Linger(ctx); err != nil {
		warnf("warning: it will stop when you log out, until you run `sudo loginctl enable-linger %s` (%v)", s.User, err)
	}
	if keys := doc.Env.ShellSecrets(); keys != nil {
		warnf("warning: the service does not get these variables of your shell; put those that it needs in %s: %s",
			state.Path(".env"), strings.Join(keys, ", "))
	}
	return a.showService(ctx, s)
}

func (a *app) showService(ctx context.Context, s service.Setup) error {
	units, err := s.Status(ctx)
	if err != nil {
		return err
	}
	return a.show(map[string]any{"manager": s.Manager, "system": s.System, "units": units}, func() {
		var t table
		for _, u := range units {
			switch {
			case u.Running:
				t.add(u.Name, "running", u.Path)
			case u.Installed:
				t.add(u.Name, "not running", u.Path)
			default:
				t.add(u.Name, "not installed")
			}
		}
		t.print()
	})
}
