package api

import "mcpconsole/internal/gateway"

// Secrets is a list of secrets, without their values.
type Secrets struct {
	Secrets []gateway.SecretInfo `json:"secrets"`
}

// SecretList returns the names of the secrets, and where each is used.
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

// ServerSecretSet stores a secret, and makes one field of a server refer to it.
func (a *API) ServerSecretSet(r *Request) (Done, error) {
	body, err := decode[SecretValue](r)
	if err != nil {
		return Done{}, err
	}
	return done, a.Gateway.SetServerSecret(r.Context(), r.User, r.param("name"), r.param("field"), body.Value)
}

// SecretDelete removes a secret that no server reads.
func (a *API) SecretDelete(r *Request) (Done, error) {
	return done, a.Gateway.DeleteSecret(r.Context(), r.User, r.param("name"))
}

// NewKey is the body of a rotation. Without a key, the console makes one.
type NewKey struct {
	Key string `json:"key,omitempty"`
}

// Rotation says where the new key is. KeyFile is empty if the admin must put it in CONSOLE_SECRET_KEY.
type Rotation struct {
	OK      bool   `json:"ok"`
	KeyFile string `json:"keyFile,omitempty"`
}

// KeyRotate encrypts all that is stored with a new key.
func (a *API) KeyRotate(r *Request) (Rotation, error) {
	body, err := decode[NewKey](r)
	if err == nil {
		err = a.Gateway.RotateKey(r.Context(), r.User, body.Key)
	}
	if err != nil {
		return Rotation{}, err
	}
	file, err := a.Gateway.KeyFile(r.User)
	return Rotation{true, file}, err
}
