package web

import (
	"net/http"
	"net/netip"
	"slices"

	"github.com/go-chi/chi/v5/middleware"

	"mcpconsole/internal/auth"
)

// noteClient tells sign-in throttling where a request comes from. That is the
// peer, unless the peer is a trusted proxy and says otherwise.
func noteClient(proxies []netip.Prefix) func(http.Handler) http.Handler {
	find := middleware.ClientIPFromRemoteAddr
	if len(proxies) > 0 {
		var trusted []string
		for _, proxy := range proxies {
			trusted = append(trusted, proxy.String())
		}
		find = middleware.ClientIPFromXFF(trusted...)
	}
	return func(next http.Handler) http.Handler {
		return find(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r.WithContext(auth.WithAddress(r.Context(), middleware.GetClientIPAddr(r.Context()))))
		}))
	}
}

// requireProxy turns away whoever goes around the proxy, and so around its TLS.
func requireProxy(proxies []netip.Prefix) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			from, _ := netip.ParseAddrPort(r.RemoteAddr)
			peer := from.Addr().Unmap().WithZone("")
			if !peer.IsLoopback() && !isMonitoring(r) && !slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(peer) }) {
				http.Error(w, "Use the console's public URL. This port serves only the proxies of --trusted-proxy, and "+peer.String()+" is not one.", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
