package workflow

import "context"

type assumedKey struct{}

// Assuming returns a context in which a preview reads these values of secrets,
// by key, as a Component will have written them by the time of the run.
func Assuming(ctx context.Context, secrets map[string]string) context.Context {
	outer := ctx
	return context.WithValue(ctx, assumedKey{}, func(key string) (string, bool) {
		if text, assumed := secrets[key]; assumed {
			return text, true
		}
		return Assumed(outer, key)
	})
}

// Assumed returns the value that Assuming has given a secret, if any.
func Assumed(ctx context.Context, key string) (string, bool) {
	if find, assuming := ctx.Value(assumedKey{}).(func(string) (string, bool)); assuming {
		return find(key)
	}
	return "", false
}
