/** Says which edition of this file was loaded. */
export function apply() {
  console.error('copied: first edition')
}
