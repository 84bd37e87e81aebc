/** Whether two types are the same. `any` is the same as no other. */
type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false

/** An error unless its argument is true. */
type Holds<T extends true> = T
