// The translation of each text that say.js is given. A translated edition's build writes its own.
export default {};
