package config

import "reflect"

// Clone returns a copy that shares nothing with e.
func (e Entry) Clone() Entry {
	unshare(reflect.ValueOf(&e).Elem())
	return e
}

// Clone returns a copy that shares nothing with p.
func (p Policy) Clone() Policy {
	unshare(reflect.ValueOf(&p).Elem())
	return p
}

// unshare replaces all that v points to with copies. Nil and empty stay
// distinct, as they mean "all" and "none".
func unshare(v reflect.Value) {
	if v.IsZero() {
		return
	}
	detached := func(original reflect.Value) reflect.Value {
		copied := reflect.New(original.Type()).Elem()
		copied.Set(original)
		unshare(copied)
		return copied
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(detached(v.Elem()).Addr())
	case reflect.Slice: // always of strings
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	case reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, detached(value))
		}
		v.Set(copied)
	case reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	}
}
