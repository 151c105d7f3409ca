package api

import "mcpconsole/internal/gateway"

// Revisions is a list of the document's versions.
type Revisions struct {
	Revisions []gateway.Revision `json:"revisions"`
}

const listedRevisions = 200

// RevisionList returns the latest versions of the document.
func (a *API) RevisionList(r *Request) (Revisions, error) {
	revisions, err := a.Gateway.Revisions(r.Context(), r.User, listedRevisions)
	return Revisions{revisions}, err
}

// RevisionText is a version of the document with its secrets masked.
type RevisionText struct {
	Text string `json:"text"`
}

// RevisionShow returns one version.
func (a *API) RevisionShow(r *Request) (RevisionText, error) {
	id, err := number("id", r.param("id"))
	if err != nil {
		return RevisionText{}, err
	}
	text, err := a.Gateway.RevisionText(r.Context(), r.User, id)
	return RevisionText{text}, err
}

// RevisionRestore makes a version the document again.
func (a *API) RevisionRestore(r *Request) (Done, error) {
	id, err := number("id", r.param("id"))
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.Restore(r.Context(), r.User, id)
}

// Secrets is a list of secrets, without their values.
type Secrets struct {
	Secrets []gateway.SecretInfo `json:"secrets"`
}

// SecretList returns the names of the stored secrets.
func (a *API) SecretList(r *Request) (Secrets, error) {
	secrets, err := a.Gateway.Secrets(r.Context(), r.User)
	return Secrets{secrets}, err
}

// SecretValue is the body that sets a secret.
type SecretValue struct {
	Value string `json:"value"`
}

// SecretSet stores or replaces a secret.
func (a *API) SecretSet(r *Request) (Done, error) {
	body, err := decode[SecretValue](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.SetSecret(r.Context(), r.User, r.param("name"), body.Value)
}
