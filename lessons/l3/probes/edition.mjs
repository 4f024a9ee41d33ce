/**
 * Says when this edition of the file starts and stops, and in which process.
 * @param {any} ctx
 */
export function apply(ctx) {
  const edition = 'first'
  ctx.effect(() => {
    console.error(`${edition} edition started in ${process.pid}`)
    return () => console.error(`${edition} edition stopped in ${process.pid}`)
  })
}
