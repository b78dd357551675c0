// What a TypeScript program uses of Node.js, without types.
declare module "*";
declare var require: any, module: any, exports: any, process: any, console: any, Buffer: any, __dirname: string;
declare var setTimeout: any, setImmediate: any;
