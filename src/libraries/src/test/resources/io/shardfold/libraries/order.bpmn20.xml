<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn"
             targetNamespace="shardfold">
  <signal id="paid" name="paid"/>

  <process id="order">
    <startEvent id="placed"/>
    <sequenceFlow sourceRef="placed" targetRef="approve"/>
    <userTask id="approve" flowable:candidateGroups="managers"/>
    <boundaryEvent id="overdue" attachedToRef="approve">
      <timerEventDefinition><timeDuration>P7D</timeDuration></timerEventDefinition>
    </boundaryEvent>
    <sequenceFlow sourceRef="overdue" targetRef="done"/>
    <sequenceFlow sourceRef="approve" targetRef="fork"/>
    <parallelGateway id="fork"/>
    <sequenceFlow sourceRef="fork" targetRef="payment"/>
    <intermediateCatchEvent id="payment"><signalEventDefinition signalRef="paid"/></intermediateCatchEvent>
    <sequenceFlow sourceRef="payment" targetRef="join"/>
    <sequenceFlow sourceRef="fork" targetRef="ship"/>
    <callActivity id="ship" calledElement="shipment" flowable:async="true" flowable:inheritBusinessKey="true"/>
    <sequenceFlow sourceRef="ship" targetRef="join"/>
    <parallelGateway id="join"/>
    <sequenceFlow sourceRef="join" targetRef="done"/>
    <endEvent id="done"/>
  </process>

  <!-- An instance of its own, so its rows refer to rows on another node. -->
  <process id="shipment">
    <startEvent id="packed"/>
    <sequenceFlow sourceRef="packed" targetRef="transit"/>
    <intermediateCatchEvent id="transit">
      <timerEventDefinition><timeDuration>P2D</timeDuration></timerEventDefinition>
    </intermediateCatchEvent>
    <sequenceFlow sourceRef="transit" targetRef="delivered"/>
    <endEvent id="delivered"/>
  </process>
</definitions>
