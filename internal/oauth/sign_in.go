package oauth

import (
	"context"
	"slices"
	"time"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// SignIn is one attempt to sign in.
type SignIn struct {
	ID string `json:"id"`
	// Name is the server's, and By the id of the user who began it.
	Name string `json:"server"`
	By   string `json:"by"`
	// Personal is set if the login will be that user's own.
	Personal bool `json:"personal"`
	// URL is where to approve it. It is empty once the provider has answered.
	URL     string    `json:"url,omitempty"`
	Expires time.Time `json:"expires"`
	Outcome *Outcome  `json:"outcome,omitempty"`
	// Next is the console's page to go back to, if it was begun from one that wants that.
	Next string `json:"next,omitempty"`
}

// Outcome is how a sign-in ended, and the probe after it.
type Outcome struct {
	SignedIn bool `json:"signedIn"`
	Works    bool `json:"works"`
	// Detail says why the sign-in failed, or else what the probe found.
	Detail string `json:"detail"`
}

// Waiting reports whether the provider's answer would still be taken.
func (in SignIn) Waiting() bool { return in.URL != "" && time.Now().Before(in.Expires) }

// flow is a sign-in as it is stored.
type flow struct {
	SignIn
	Grant    grant
	Verifier string
	Scopes   []string
	// NamesIssuer is set if the provider promises iss in its answer.
	NamesIssuer bool
}

// IDOf returns the id of the sign-in that has a state. The state cannot be had from it.
func IDOf(state string) string { return digest(state) }

// Why an answer is not taken.
var (
	ErrUnknown = fault.New(fault.NotFound, "This answer belongs to no sign-in that the console began. Nothing was changed.")
	ErrUsed    = fault.New(fault.Conflict, "This sign-in has been answered already, and works only once. Nothing was changed.")
	ErrExpired = fault.New(fault.Conflict, "This sign-in was not finished within %.0f minutes. Nothing was changed. Begin it again.", signInTime.Minutes())
)

// SignIn returns a sign-in by its id.
func (s *Service) SignIn(ctx context.Context, id string) (SignIn, error) {
	f, found, err := decode[flow](s.db.Sealed(ctx, store.KindSignIn, id))
	if err == nil && !found {
		err = ErrUnknown
	}
	return f.SignIn, err
}

func (s *Service) newestFirst(ctx context.Context) ([]flow, error) {
	flows, err := readAll[flow](ctx, s.db, store.KindSignIn)
	slices.SortFunc(flows, func(a, b flow) int { return b.Expires.Compare(a.Expires) })
	return flows, err
}

// Latest returns a user's last sign-in to an account, which is zero if there was none lately.
func (s *Service) Latest(ctx context.Context, a Account, by string) (SignIn, error) {
	flows, err := s.newestFirst(ctx)
	for _, f := range flows {
		if f.Grant.Account == a.name() && f.By == by && time.Now().Before(f.Expires) {
			return f.SignIn, err
		}
	}
	return SignIn{}, err
}

// prune makes room for a new sign-in. Expired ones stay a while, so that a late answer is told why it fails.
func (s *Service) prune(ctx context.Context, next *flow) error {
	const keepEach, keepFor = 4, time.Hour
	flows, err := s.newestFirst(ctx)
	alike := 0
	for i := 0; err == nil && i < len(flows); i++ {
		f := &flows[i]
		same := f.Grant.Account == next.Grant.Account && f.By == next.By
		if same {
			alike++
		}
		if same && alike > keepEach || time.Since(f.Expires) > keepFor {
			err = s.db.DeleteSealed(ctx, store.KindSignIn, f.ID)
		}
	}
	return err
}

// Conclude records how a sign-in ended, for whoever waits for it.
func (s *Service) Conclude(ctx context.Context, id string, outcome Outcome) error {
	_, err := revise(ctx, s.db, store.KindSignIn, id, func(f *flow) bool {
		f.Outcome = &outcome
		return true
	})
	return err
}
