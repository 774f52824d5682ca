// The directives of XcalableMP/C, from the word after `#pragma xmp` to the end of the line.
//
// The grammar is lenient, so that most mistakes are met by a rule that can explain them: any clause
// may follow any construct (Rules.cpp says which belong), and one kind of subscript serves shapes,
// references and alignments. There is no lexer: the tokens are Clang's. Apart from `directive`,
// which looks at two tokens, every choice is made on one, so parsing is linear.
grammar Xmp;

// A Selector is a ':' before a '[', as in `x:[k]`.
tokens { Word, Selector, Other }

directive : (declaration | combination | construct clause*) EOF ;

// Declarative directives

declaration
  : ('nodes' | 'template' | 'static_desc') item (',' item)*
  | 'distribute' arrayName distribution
  | 'align' arrayName alignment
  | 'shadow' arrayName shadowWidths
  ;

combination : attribute (',' attribute)* separator item (',' item)* ;
separator   : ':' ':' ;

attribute
  : ('nodes' | 'template') shape?
  | 'distribute' distribution
  | 'align' alignment
  | 'shadow' shadowWidths
  | 'static_desc'
  ;

item         : arrayName shape? ;
shape        : subscripts (equals='=' source)? ;
source       : '*' | reference ;
distribution : formats 'onto' name ;
alignment    : sources=subscripts 'with' name targets=subscripts ;
shadowWidths : ('[' width ']')+ | '(' width (',' width)* ')' ;

// Executable directives

construct
  : templateFix | loop | reflect | reduction | bcast | waitAsync
  | coarray | image | signal | lock
  | 'task' | 'tasks' | 'array' | 'gmove' | 'barrier'
  ;

templateFix : 'template_fix' formats? name subscripts? ;
loop        : 'loop' indices? ;
reflect     : ('reflect' | 'reduce_shadow' | 'reflect_init' | 'reflect_do')
              '(' arrayName (',' arrayName)* ')' ;
reduction   : 'reduction' '(' operation ':' reduced (',' reduced)* ')' ;
bcast       : 'bcast' '(' variable (',' variable)* ')' ;
waitAsync   : 'wait_async' '(' expr (',' expr)* ')' ;

// The local view. `coarray` is `coarray on p :: x, y` or `coarray x, y : [*]`.

coarray : 'coarray' first=name (nodes=name separator names+=name)? (',' names+=name)* codimensions? ;
image   : 'image' '(' name ')' ;
signal  : ('post' | 'wait') ('(' reference (',' expr)? ')')? ;
lock    : ('lock' | 'unlock') '(' expr ')' ;

codimensions : Selector ('[' subscript ']')+ ;

clause
  : ('on' | 'from') reference
  | reduction
  | ('width' | 'expand' | 'margin') '(' width (',' width)* ')'
  | 'peel_and_wait' '(' expr ',' width (',' width)* ')'
  | ('async' | 'acquired_lock' | 'stat') '(' expr ')'
  | 'acc' ('(' arrayName ')')? | 'host'
  | 'in' | 'out' | 'orthogonal' | 'nocomm' | 'stale' | 'profile'
  ;

// Operands

reference  : name subscripts? ;
arrayName  : base=name ('.' member=name)? ;
variable   : arrayName ('[' subscript ']')* ;
reduced    : value=variable ('/' locations+=variable (',' locations+=variable)* '/')? ;
operation  : ~(':' | ')') ;

indices    : ('[' name ']')+      | '(' name (',' name)* ')' ;
formats    : ('[' format ']')+    | '(' format (',' format)* ')' ;
subscripts : ('[' subscript ']')+ | '(' subscript (',' subscript)* ')' ;

format     : '*' | name ('(' expr ')')? ;
subscript  : expr triplet? | triplet ;
triplet    : ':' bound=expr? (':' step=expr)? ;
width      : ('/' name '/')? below=expr (':' above=expr)? ;

// A C expression is left to Clang. Here it is any balanced run of tokens, a lone `*` included, up
// to a comma or to a colon that no `?` is waiting for.

expr        : term (term | '/' | conditional)* ;
term        : group | ~('(' | ')' | '[' | ']' | '{' | '}' | ',' | ':' | '?' | ';' | '/') ;
conditional : '?' (expr (',' expr)*)? ':' ;
group       : '(' contents ')' | '[' contents ']' | '{' contents '}' ;
contents    : (group | ~('(' | ')' | '[' | ']' | '{' | '}'))* ;

// No keyword is reserved.
name
  : Word
  | 'nodes' | 'template' | 'distribute' | 'align' | 'shadow' | 'static_desc' | 'onto' | 'with'
  | 'template_fix' | 'task' | 'tasks' | 'loop' | 'array' | 'reflect' | 'reduce_shadow' | 'gmove'
  | 'barrier' | 'reduction' | 'bcast' | 'wait_async'
  | 'reflect_init' | 'reflect_do' | 'acc' | 'host'
  | 'coarray' | 'image' | 'post' | 'wait' | 'lock' | 'unlock' | 'acquired_lock' | 'stat'
  | 'on' | 'from' | 'width' | 'expand' | 'margin' | 'peel_and_wait' | 'async' | 'in' | 'out'
  | 'orthogonal' | 'nocomm' | 'stale' | 'profile'
  ;
