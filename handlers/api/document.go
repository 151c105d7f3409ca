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

// DocumentShow returns console.json as it is on disk, with its secrets concealed.
func (a *API) DocumentShow(r *Request) (gateway.Source, error) {
	return a.Gateway.Source(r.Context(), r.User)
}

// DocumentEdit is the body that replaces the document. Version is the one that was read.
type DocumentEdit struct {
	Text    string `json:"text"`
	Version string `json:"version"`
}

// DocumentSave replaces the document, unless it has changed since it was read.
func (a *API) DocumentSave(r *Request) (Done, error) {
	body, err := decode[DocumentEdit](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.SaveSource(r.Context(), r.User, body.Text, body.Version)
}

// DocumentReload reads the file and its references again.
func (a *API) DocumentReload(r *Request) (gateway.Overview, error) {
	if err := a.Gateway.Reload(r.Context(), r.User); err != nil {
		return gateway.Overview{}, err
	}
	return a.Gateway.Overview(r.User)
}
