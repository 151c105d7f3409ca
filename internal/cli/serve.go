package cli

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpconsole/internal/home"
)

// DefaultListen is the address of a console started with no flags.
const DefaultListen = "127.0.0.1:5199"

// ServeOptions are the flags of serve.
type ServeOptions struct {
	Listen, PublicURL     string
	ReplicaName           string
	NoBrowser             bool
	TLSCert, TLSKey       string
	TrustedProxies        []string
	AllowHTTP             bool
	LogFormat             string
	LogLevel              slog.Level
	DrainDelay, DrainTime time.Duration
}

// LogsJSON reports whether all that the console prints must be JSON.
func (o ServeOptions) LogsJSON() bool { return o.LogFormat == "json" }

func (a *app) serveCommand() *cobra.Command {
	o := &a.serving
	own := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	own.SortFlags = false // the log's format comes first, so that it applies to a mistake in any other
	own.StringVar(&o.LogFormat, "log-format", "text", "text or json")
	own.TextVar(&o.LogLevel, "log-level", slog.LevelInfo, "lowest `level` to log: info, warn or error")
	own.StringVar(&o.ReplicaName, "replica-name", "", "what pages call this console among others on one PostgreSQL database (default host:port)")
	own.StringVar(&o.Listen, "listen", DefaultListen, "address to listen on")
	own.StringVar(&o.PublicURL, "public-url", "", "URL by which browsers and clients reach the console, if not the listening address")
	own.BoolVar(&o.NoBrowser, "no-browser", false, "do not open the first sign-in link in a browser")
	own.StringVar(&o.TLSCert, "tls-cert", "", "PEM `file` with the certificate and its chain, read again when it changes")
	own.StringVar(&o.TLSKey, "tls-key", "", "PEM `file` with the certificate's key")
	own.StringSliceVar(&o.TrustedProxies, "trusted-proxy", nil, "address or `CIDR` of a reverse proxy whose X-Forwarded-For is believed; repeatable")
	own.BoolVar(&o.AllowHTTP, "allow-http", false, "serve other machines in clear text, on a network that you trust")
	own.DurationVar(&o.DrainDelay, "drain-delay", 0, "how long to go on serving after a signal to stop, while /readyz fails")
	own.DurationVar(&o.DrainTime, "drain-time", 65*time.Second, "how long calls in flight then get to finish")
	command := &cobra.Command{
		Use: "serve", Short: "Start the console", Args: cobra.NoArgs,
		Long: "Start the console.\n\nA flag that is not given is read from the environment: --public-url from CONSOLE_PUBLIC_URL, and so on.",
		Example: "  console serve --listen 127.0.0.1:5199 --no-browser\n" +
			"  console serve --listen :443 --public-url https://console.example.com --tls-cert cert.pem --tls-key key.pem",
		RunE: func(c *cobra.Command, _ []string) error {
			if err := readEnvironment(own); err != nil {
				return err
			} else if o.LogFormat != "text" && !o.LogsJSON() {
				return fmt.Errorf("--log-format is text or json, not %q", o.LogFormat)
			}
			h, err := home.Find()
			if err != nil {
				return err
			}
			return a.Serve(c.Context(), h, *o)
		},
	}
	command.Flags().AddFlagSet(own)
	command.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		if c == command {
			_ = readEnvironment(own) // for the format in which to report err
		}
		return err
	})
	return command
}

// readEnvironment gives each flag that the command line left out the value of its variable.
func readEnvironment(flags *pflag.FlagSet) (failure error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "CONSOLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && failure == nil {
			if err := flag.Value.Set(value); err != nil {
				failure = fmt.Errorf("%s=%q is not a valid %s: %w", name, value, flag.Value.Type(), err)
			}
		}
	})
	return failure
}
