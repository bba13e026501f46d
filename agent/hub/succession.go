package hub

import "context"

// Succeed gives a manager the address and the ports of the first of some others
// that has any, so that agents and guests find it where they found that one.
// Flags are those that were given to Port.
func Succeed(ctx context.Context, s Store, manager string, predecessors []string, flags ...string) error {
	for _, predecessor := range predecessors {
		known, err := s.Get(ctx, networkPrefix+predecessor)
		if err == nil && known == nil {
			continue
		} else if err != nil || predecessor == manager {
			return err
		}
		err = move(ctx, s, networkPrefix+predecessor, networkPrefix+manager)
		for i := 0; i < len(flags) && err == nil; i++ {
			err = move(ctx, s, portKey(predecessor, flags[i]), portKey(manager, flags[i]))
		}
		return err
	}
	return nil
}

func move(ctx context.Context, s Store, from, to string) error {
	data, err := s.Get(ctx, from)
	if err == nil {
		err = s.Update(ctx, to, func([]byte) ([]byte, error) { return data, nil })
	}
	if err != nil {
		return err
	}
	return s.Update(ctx, from, func([]byte) ([]byte, error) { return nil, nil })
}
